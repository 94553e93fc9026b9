"""Sums the squares below 1000 by their last digit, with a shuffle, a shipped module and a shipped archive."""

import os
import sys
import time

from pyspark.sql import SparkSession


def square(n):
    import helper

    with open("bundle/bundle/factor") as factor:
        return n % 10, helper.square(n) * int(factor.read())


context = SparkSession.builder.getOrCreate().sparkContext
result, gate = sys.argv[1], sys.argv[2:]
sums = context.parallelize(range(1000), 4).map(square).reduceByKey(lambda a, b: a + b, 2)
first = sums.count()
if gate:
    open(result + ".half", "w").close()
    while not os.path.exists(gate[0]):
        time.sleep(0.1)
with open(result, "w") as out:
    print(first, sums.values().sum(), file=out)
