package records

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"maps"

	"go.etcd.io/bbolt"
)

// A Tx is a transaction. The first error of any table fails the whole of it.
type Tx struct {
	bolt *bbolt.Tx
	err  error
}

// Version grows with each Update.
func (tx *Tx) Version() int {
	if tx.bolt == nil {
		return 0
	}
	return tx.bolt.ID()
}

func (tx *Tx) succeeded(err error) bool {
	tx.err = cmp.Or(tx.err, err)
	return err == nil
}

// A Table is the name of a bucket whose values are of type T.
type Table[T any] string

// Get returns the value at key.
func (t Table[T]) Get(tx *Tx, key string) (value T, found bool) {
	bucket := t.bucket(tx)
	if bucket == nil {
		return value, false
	}
	data := bucket.Get([]byte(key))
	found = data != nil && tx.succeeded(json.Unmarshal(data, &value))
	return value, found
}

// Put sets the value at key.
func (t Table[T]) Put(tx *Tx, key string, value T) {
	data, err := json.Marshal(value)
	if !tx.succeeded(err) {
		return
	}
	if bucket, err := tx.bolt.CreateBucketIfNotExists([]byte(t)); tx.succeeded(err) {
		tx.succeeded(bucket.Put([]byte(key), data))
	}
}

// Delete removes the value at key, if there is one.
func (t Table[T]) Delete(tx *Tx, key string) {
	if bucket := t.bucket(tx); bucket != nil {
		tx.succeeded(bucket.Delete([]byte(key)))
	}
}

// DeleteFunc removes the values whose keys start with prefix and that doomed picks.
func (t Table[T]) DeleteFunc(tx *Tx, prefix string, doomed func(T) bool) {
	var keys []string
	for key, value := range t.All(tx, prefix) {
		if doomed(value) {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		t.Delete(tx, key)
	}
}

// Edit changes each value.
func (t Table[T]) Edit(tx *Tx, edit func(*T) error) error {
	for key, value := range maps.Collect(t.All(tx, "")) {
		if err := edit(&value); err != nil {
			return err
		}
		t.Put(tx, key, value)
	}
	return nil
}

// Clear removes the values whose keys start with prefix.
func (t Table[T]) Clear(tx *Tx, prefix string) {
	t.DeleteFunc(tx, prefix, func(T) bool { return true })
}

// All yields the values whose keys start with prefix, in order of key. The
// table must not be changed meanwhile.
func (t Table[T]) All(tx *Tx, prefix string) iter.Seq2[string, T] {
	return t.After(tx, prefix, "")
}

// After is All without the keys up to and including after.
func (t Table[T]) After(tx *Tx, prefix, after string) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		bucket := t.bucket(tx)
		if bucket == nil {
			return
		}
		cursor := bucket.Cursor()
		key, data := cursor.Seek([]byte(max(prefix, after+"\x00")))
		for ; key != nil && bytes.HasPrefix(key, []byte(prefix)); key, data = cursor.Next() {
			var value T
			if !tx.succeeded(json.Unmarshal(data, &value)) || !yield(string(key), value) {
				return
			}
		}
	}
}

func (t Table[T]) bucket(tx *Tx) *bbolt.Bucket {
	if tx.bolt == nil {
		return nil
	}
	return tx.bolt.Bucket([]byte(t))
}
