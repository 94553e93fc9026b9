<?xml version="1.0"?>
<!--
  Queues for scheduler.class: capacity. After an edit, run "rmadmin refreshQueues".
  See docs/capacity.md.
-->
<configuration>
  <!-- Count cores as well as memory. Hadoop's default counts memory only. -->
  <property>
    <name>yarn.scheduler.capacity.resource-calculator</name>
    <value>org.apache.hadoop.yarn.util.resource.DominantResourceCalculator</value>
  </property>

  <!-- The capacities of a parent's queues are percentages of it, and add up to 100. -->
  <property>
    <name>yarn.scheduler.capacity.root.queues</name>
    <value>production,default</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.production.capacity</name>
    <value>75</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.default.capacity</name>
    <value>25</value>
  </property>

  <!-- A queue borrows idle capacity up to its maximum. -->
  <property>
    <name>yarn.scheduler.capacity.root.default.maximum-capacity</name>
    <value>50</value>
  </property>

  <!-- By default one user gets no more than the queue's capacity. -1 lifts that. -->
  <property>
    <name>yarn.scheduler.capacity.root.production.user-limit-factor</name>
    <value>-1</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.default.user-limit-factor</name>
    <value>2</value>
  </property>
</configuration>
