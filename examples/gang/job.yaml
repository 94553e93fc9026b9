# All four members start together or not at all. If one fails, all start again.
name: ring
stages:
  - gang: true
    tasks: 4
    retries: 1
    resources: {memory: 128MiB}
    command: |
      next=$(( (HEDDLE_TASK_INDEX + 1) % HEDDLE_TASK_COUNT ))
      host=$(echo "$HEDDLE_GANG_HOSTS" | cut -d, -f$((next + 1)))
      echo "member $HEDDLE_TASK_INDEX would send to member $next on $host"
