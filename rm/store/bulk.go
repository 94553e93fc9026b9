package store

import (
	bolt "go.etcd.io/bbolt"
)

// Lists of runs are bulky, and bbolt writes a plain value again whenever a key is added beside it.
// So all but the small ones are each in a bucket of their own, which is written once.

// smallBytes is about what bbolt would keep in the parent's page anyway.
const smallBytes = 1 << 10

var bulkKey = []byte("runs")

func putBulk(bucket *bolt.Bucket, key, runs []byte) error {
	if len(runs) < smallBytes {
		return bucket.Put(key, runs)
	}
	own, err := bucket.CreateBucketIfNotExists(key) // a write that failed only in its last sync is repeated
	if err != nil {
		return err
	}
	return own.Put(bulkKey, runs)
}

// bulkAt returns the runs at a key that a cursor has found.
func bulkAt(bucket *bolt.Bucket, key, value []byte) []byte {
	if value == nil {
		return bucket.Bucket(key).Get(bulkKey)
	}
	return value
}

func eachBulk(bucket *bolt.Bucket, visit func(key, runs []byte) error) error {
	return bucket.ForEach(func(key, value []byte) error { return visit(key, bulkAt(bucket, key, value)) })
}

func deleteBulk(bucket *bolt.Bucket, key []byte) error {
	if bucket.Bucket(key) != nil {
		return bucket.DeleteBucket(key)
	}
	return bucket.Delete(key)
}
