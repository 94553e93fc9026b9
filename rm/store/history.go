package store

import (
	"cmp"
	"math"

	bolt "go.etcd.io/bbolt"

	"github.com/heddle-rm/heddle/api"
)

// Ended returns the row of an application that has ended, or nil.
func (s *Store) Ended(app uint32) (row *App, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		if value := tx.Bucket(historyBucket).Get(appKey(app)); value != nil {
			row, err = decode[*App](value)
		}
		return err
	})
	return row, err
}

// History lists up to filter.Limit ended applications, newest first.
func (s *Store) History(filter *api.AppFilter) (apps []api.App, err error) {
	if !filter.MayMatchEnded() {
		return nil, nil
	}
	err = s.db.View(func(tx *bolt.Tx) error {
		cursor := tx.Bucket(historyBucket).Cursor()
		back := cursor.Prev
		if key, _ := cursor.Seek(appKey(cmp.Or(filter.Before, math.MaxUint32))); key == nil {
			back = cursor.Last
		}
		for key, value := back(); key != nil && len(apps) < filter.Limit; key, value = cursor.Prev() {
			row, err := decode[App](value)
			if err != nil {
				return err
			}
			if filter.Matches(&row.App) {
				apps = append(apps, row.App)
			}
		}
		return nil
	})
	return apps, err
}

// Spec returns what an application runs or ran.
func (s *Store) Spec(app uint32) (spec *Spec, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		spec, err = decode[*Spec](tx.Bucket(specsBucket).Get(appKey(app)))
		return err
	})
	return spec, err
}
