<?xml version="1.0"?>
<!--
  Queues for scheduler.class: fair. The ResourceManager rereads this file every
  15 seconds, and at once on "rmadmin refreshQueues". See docs/fair.md.
-->
<allocations>
  <!-- While both are busy, production gets three times as much as research. -->
  <queue name="production">
    <weight>3</weight>
    <!-- Served first while it holds less than this. -->
    <minResources>4096 mb, 4 vcores</minResources>
  </queue>

  <queue name="research">
    <weight>1</weight>
    <maxRunningApps>20</maxRunningApps>
  </queue>

  <!-- Queues nest. These two never hold more than half the cluster between them. -->
  <queue name="adhoc">
    <maxResources>50%</maxResources>
    <queue name="notebooks"/>
    <queue name="reports">
      <schedulingPolicy>fifo</schedulingPolicy>
    </queue>
  </queue>

  <!-- A user's eleventh application waits until one of the others ends. -->
  <userMaxAppsDefault>10</userMaxAppsDefault>
</allocations>
