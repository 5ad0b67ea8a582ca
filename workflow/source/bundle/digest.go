package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// DigestAt names the content of a file or folder, wherever that lies.
func (b *Bundle) DigestAt(location string) string {
	hash := sha256.New()
	for _, file := range b.at(location) {
		if !file.Folder {
			fmt.Fprintf(hash, "%q %s false\n", below(location, file.Location), file.Digest)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}
