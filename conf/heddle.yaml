# Settings for heddle-rm, heddle-nodemanager and heddle dev: pass this file as --config.
# A value that is commented out is the default. docs/settings.md lists them all.

# data-dir: /var/lib/heddle         # ~/.local/state/heddle unless root
# log-level: info

scheduler:
  class: fair                       # fifo, fair or capacity
  allocation-file: fair-scheduler.xml   # relative to this file
  # reload-interval: 15s            # how often Fair rereads it

rm:
  # port: 8088                      # REST, pages and /metrics
  # node-port: 8031                 # the nodes' streams
  # node-expiry: 5m                 # then a silent node's tasks run elsewhere

node:
  # rm: http://127.0.0.1:8088
  # port: 8042                      # logs and /metrics
  # memory: 16GiB                   # unset: all of the host's
  # vcores: 8                       # unset: all of the host's
  # shared-account: nobody          # unset: users need an account on the node
