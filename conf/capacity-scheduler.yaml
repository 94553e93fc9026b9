# The queues of capacity-scheduler.xml, in YAML. The names are the same, without
# "yarn.scheduler.capacity.", and cores count as well as memory. See docs/capacity.md.
queues:
  # The capacities of a parent's queues are percentages of it, and add up to 100.
  production:
    capacity: 75
    # By default one user gets no more than the queue's capacity. -1 lifts that.
    user-limit-factor: -1

  default:
    capacity: 25
    # A queue borrows idle capacity up to its maximum.
    maximum-capacity: 50
    user-limit-factor: 2
