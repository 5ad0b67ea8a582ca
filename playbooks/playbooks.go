// Package playbooks holds the built-in types, which a service gets with
// `imports: [ opera ]`, and the playbooks that implement them.
//
// The playbooks use only ansible.builtin and share one pattern. create takes
// what identifies the thing and notes, in attributes, what is not there yet.
// configure or start then makes it, so a changed setting is applied in place
// and a crash never loses track of what was made. delete removes what was
// noted and nothing else.
//
// A release may mend a playbook, which changes no plan. Giving it another input
// that has a value would make every deployed node of its type run again, so an
// attribute that is added has no default.
//
// What a playbook refuses in a node's properties, Complete finds beforehand if
// the values are known by then. Keep the two in step.
//
// Files are named TYPE-OPERATION because they are staged in one folder with
// the node's artifacts, whose names they must not share.
package playbooks

import (
	"embed"
	"io/fs"
)

//go:embed *.yaml *.py *.sh
var files embed.FS

// FS has types.yaml at its root, beside the files that it names.
var FS fs.FS = files
