# The queues of fair-scheduler.xml, in YAML. The names are the same. See docs/fair.md.
queues:
  # While both are busy, production gets three times as much as research.
  production:
    weight: 3
    # Served first while it holds less than this.
    minResources: {memory: 4GiB, vcores: 4}

  research:
    weight: 1
    maxRunningApps: 20

  # Queues nest. These two never hold more than half the cluster between them.
  adhoc:
    maxResources: 50%
    queues:
      notebooks:
      reports:
        schedulingPolicy: fifo

# A user's eleventh application waits until one of the others ends.
userMaxAppsDefault: 10
