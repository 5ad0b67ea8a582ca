package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"opera/executor"
	"opera/parser/csar"
	"opera/topology"
)

// Digest names all the files that a node's operations could be given. It is
// empty for a node that has none.
func (b *Bundle) Digest(node *topology.Node) string {
	operations := runnable(node)
	if len(operations) == 0 && len(node.Artifacts) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, operation := range append(operations, &topology.Operation{Kind: delivery}) {
		hash.Write([]byte(b.Stage(operation, node.Artifacts).digest))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// OwnDigest is like Digest, but leaves out the built-in playbooks. It is empty
// for a node that has none of those.
func (b *Bundle) OwnDigest(node *topology.Node) string {
	operations := runnable(node)
	if !slices.ContainsFunc(operations, func(o *topology.Operation) bool { return strings.HasPrefix(o.Primary.Location, csar.BuiltinRoot) }) {
		return ""
	}
	var own []*placed
	for _, operation := range append(operations, &topology.Operation{Kind: delivery}) {
		own = append(own, b.Stage(operation, node.Artifacts).placedFiles(func(p *placed) bool { return !p.isBuiltin() })...)
	}
	return digestOf(own)
}

// DigestAt names the content of a file or folder, wherever that lies.
func (b *Bundle) DigestAt(location string) string {
	var files []*placed
	for _, file := range b.at(location) {
		if !file.Folder {
			files = append(files, &placed{File: executor.File{Path: below(location, file.Location), Digest: file.Digest}})
		}
	}
	return digestOf(files)
}

// digestOf names a list of files by their places, contents and modes. What is
// usual adds nothing, so that files stored without modes and folders keep their name.
func digestOf(files []*placed) string {
	hash := sha256.New()
	for _, file := range files {
		mode := file.Permissions()
		if !file.Folder || !file.holdsFile {
			fmt.Fprintf(hash, "%q %s %t\n", file.Path, file.Digest, mode&0o111 != 0)
		}
		if file.Folder && (!file.holdsFile || mode != usualFolderMode) || mode != usualMode && mode != usualFolderMode {
			fmt.Fprintf(hash, "%q %t %o\n", file.Path, file.Folder, mode)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}
