package executor

import "io/fs"

// A Project is the Ansible project that a playbook belongs to. Its paths are
// relative to the working folder, as a File's is.
type Project struct {
	// Config is the project's ansible.cfg, if it has one.
	Config string `json:"config,omitempty"`
	// Inventory lists the sources that take the place of the one host "opera".
	Inventory []string `json:"inventory,omitempty"`
	// Variables is an empty source, beside which lie group_vars and host_vars.
	Variables string `json:"variables,omitempty"`
	// Roles and Collections are folders that are searched before those of the configuration.
	Roles       []string `json:"roles,omitempty"`
	Collections []string `json:"collections,omitempty"`
	// Root is the project's own folder. Seed is a secret of the deployment, from which the passwords
	// that Ansible generates into the project follow. With one, what the playbook adds to that is kept.
	Root string `json:"root,omitempty"`
	Seed string `json:"seed,omitempty"`
	// Lent are placed among the Files, where those leave room.
	Lent []Lent `json:"lent,omitempty"`
	// Vault, unless it is empty, takes the place of the passwords that Ansible would find.
	Vault []VaultPassword `json:"vault,omitempty"`
	// Superseded holds ciphertexts that the project had before. Their texts come back among the secrets.
	Superseded []string `json:"superseded,omitempty"`

	// These are the options of ansible-playbook.
	Limit    string `json:"limit,omitempty"`
	Tags     string `json:"tags,omitempty"`
	SkipTags string `json:"skip_tags,omitempty"`
	Become   bool   `json:"become,omitempty"`

	// Facts names the other hosts whose facts the playbook gets. They are gathered
	// once for the operations of a Run, and again after one has acted on the host.
	Facts []string `json:"facts,omitempty"`
	Run   string   `json:"run,omitempty"`
}

// A Lent is something of a project that is not stored with it: a key or a password,
// which has Content, or a path outside the source, which becomes a link to Origin.
type Lent struct {
	Path    string      `json:"path"`
	Content []byte      `json:"content,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"`
	Origin  string      `json:"origin,omitempty"`
}
