# "heddle simulate scenario.yaml": batch fills the cluster, and web then takes its share back.
scheduler: fair
config_xml: |
  <allocations>
    <queue name="batch"/>
    <queue name="web"><weight>3</weight></queue>
    <defaultFairSharePreemptionTimeout>30</defaultFairSharePreemptionTimeout>
    <defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold>
  </allocations>
nodes:
  - {count: 10, memory_mb: 8192, vcores: 8}
apps:
  - {name: backfill, user: etl, queue: batch, count: 200, container: {memory_mb: 1024, vcores: 1}}
  - {name: ranking, user: search, queue: web, count: 200, container: {memory_mb: 1024, vcores: 1}, submit_time_s: 600}
