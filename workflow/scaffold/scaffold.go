// Package scaffold writes the service that deploys what an Ansible playbook does.
//
// Plays that are plain lists of roles become Hosts and Role nodes. But a node's role
// runs in a play of its own, on one host. So wherever a play says more (plays.go), or
// its roles lean on each other or on the play (role.go, ties.go), it writes one Playbook node.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"opera/internal/ansiblecfg"
	"opera/internal/diag"
	"opera/internal/disk"
	"opera/parser/csar"
	"opera/parser/yamldoc"
	"opera/workflow/source/galaxy"
)

// An Order says what to write a service for. Its files may be named from Dir, or from the working folder.
type Order struct{ Dir, Playbook, Inventory string }

// A Draft is a service, and what a user should know of it.
type Draft struct {
	// Roles is the service of Hosts and Role nodes. It is empty if there is an Obstacle to those.
	Roles, Obstacle string
	// Playbook is the service of one Playbook node, for the playbook at Location.
	Playbook, Location string
	// Early names the roles whose handlers run sooner with Roles than in the playbook.
	Early []string
	// Guessed is the inventory, if only its name says that it is the one.
	Guessed string
	// HasInventory is false where that is left to the machine.
	HasInventory bool
}

// Make reads a playbook and the repository around it.
func Make(ctx context.Context, order Order) (*Draft, error) {
	if info, err := os.Stat(order.Dir); err != nil || !info.IsDir() {
		return nil, diag.Errorf(diag.Invalid, "%s is not a folder", order.Dir).Advise("Name the folder of the Ansible repository.")
	}
	source, err := csar.OpenRoot(order.Dir, csar.Options{})
	if err != nil {
		return nil, err
	}
	defer source.Close()
	p := &project{Files: source}
	p.config = ansiblecfg.Parse(p.text(ansiblecfg.Name))
	d := &Draft{}
	if d.Location, err = locate(order.Dir, order.Playbook); err != nil {
		return nil, err
	}
	playbook, err := readPlaybook(source, d.Location)
	if err = errors.Join(err, p.readVariables()); err != nil {
		return nil, err
	}
	inventory, err := d.chooseInventory(p, order)
	if err != nil {
		return nil, err
	}
	d.HasInventory = inventory != "" || p.config.Inventory() != nil || os.Getenv("ANSIBLE_INVENTORY") != ""
	d.Playbook = newWriter(d.Location, inventory, p.hasVault).asPlaybook()
	plays, obstacle := plainPlays(playbook)
	if d.Obstacle = obstacle; obstacle == "" && path.Dir(d.Location) != "." {
		d.Obstacle = "it lies in a folder of its own, from which Ansible looks for its roles, variables and files"
	}
	if d.Obstacle == "" {
		own := galaxy.FoldersOf(p.config)
		installed := galaxy.Provide(ctx, galaxy.Order{Source: source, Folders: own})
		defer installed.Close()
		p.folders = galaxy.Folders{Roles: slices.Concat(own.Roles, installed.Roles), Collections: slices.Concat(own.Collections, installed.Collections)}
		d.study(p, plays)
	}
	if d.Obstacle == "" {
		d.Roles = newWriter(d.Location, inventory, p.hasVault).asRoles(plays)
	}
	return d, nil
}

func (d *Draft) study(p *project, plays []*play) {
	for _, play := range plays {
		for i, r := range play.roles {
			if d.Obstacle = r.study(p); d.Obstacle != "" {
				return
			}
			if len(r.notifies) > 0 && i < len(play.roles)-1 && !slices.Contains(d.Early, r.name) {
				d.Early = append(d.Early, r.name)
			}
		}
	}
	d.Obstacle = firstTie(plays)
}

// locate returns the path of a file within dir.
func locate(dir, name string) (string, error) {
	file := name
	if inside := filepath.Join(dir, name); !filepath.IsAbs(name) && disk.Exists(inside) {
		file = inside
	}
	root, rootErr := filepath.EvalSymlinks(dir)
	folder, folderErr := filepath.EvalSymlinks(filepath.Dir(file))
	if !disk.Exists(file) || rootErr != nil || folderErr != nil {
		return "", diag.Errorf(diag.Invalid, "there is no %s in %s", name, dir)
	}
	root, _ = filepath.Abs(root) // Rel fails where these do
	folder, _ = filepath.Abs(folder)
	location, err := filepath.Rel(root, filepath.Join(folder, filepath.Base(file)))
	if err != nil || !filepath.IsLocal(location) {
		return "", diag.Errorf(diag.Invalid, "%s lies outside %s, and a service reads nothing outside its folder", name, dir).
			Advise("Name the folder of the Ansible repository, such as %s.", filepath.Dir(file))
	}
	return location, nil
}

func readPlaybook(source *csar.Source, location string) (*yamldoc.Node, error) {
	content, err := source.Open(location)
	if err != nil {
		return nil, diag.Errorf(diag.Invalid, "%w", err)
	}
	defer content.Close()
	playbook, problems := yamldoc.Read(source.Display(location), content)
	if playbook == nil {
		return nil, problems
	}
	// Ansible lets pass what else the reader has found, such as a key that is there twice.
	problems = nil
	if !playbook.Is(yamldoc.List) || playbook.Len() == 0 {
		problems.Errorf(playbook.Position, "this is no playbook, which is a list of plays")
	}
	for play := range playbook.Items() {
		if play.Get("hosts") == nil && !slices.ContainsFunc(keys(play), func(key string) bool { return strings.HasSuffix(key, "import_playbook") || key == "include" }) {
			problems.Errorf(play.Position, "this is no play, since it has no hosts").Hint("name a playbook, not a file of tasks")
		}
	}
	return playbook, problems.Err()
}

// chooseInventory returns "" to leave that to the ansible.cfg.
func (d *Draft) chooseInventory(p *project, order Order) (string, error) {
	if order.Inventory != "" {
		return locate(order.Dir, order.Inventory)
	}
	if p.config.Inventory() != nil || os.Getenv("ANSIBLE_INVENTORY") != "" {
		return "", nil
	}
	switch found := p.inventories(); len(found) {
	case 0:
		return "", nil
	case 1:
		d.Guessed = found[0]
		return d.Guessed, nil
	default:
		return "", fmt.Errorf("%w: %s", ErrWhichInventory, strings.Join(found, ", "))
	}
}

// ErrWhichInventory is wrapped by the error of an Order that must name its inventory.
var ErrWhichInventory = errors.New("no ansible.cfg says which of these is the inventory")

// Create writes a new file, and never over one.
func Create(file, text string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	created, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return Exists(file)
	} else if err != nil {
		return err
	}
	_, err = created.WriteString(text)
	return errors.Join(err, created.Close())
}

// Exists is the error for a file that is in the way.
func Exists(file string) error {
	return diag.Errorf(diag.Refused, "%s exists already", file).Advise("Move it away, or name another folder.")
}
