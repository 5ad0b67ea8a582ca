// Package must spares tests the checking of errors that they do not expect.
package must

// Get returns value, and panics on an error.
func Get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
