package parser

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"opera/internal/diag"
	"opera/parser/yamldoc"
)

// A Decrypter returns the texts of !vault values, in their order.
type Decrypter func(ciphertexts []string) ([]string, error)

// VaultFunction is what a !vault value in a template is a call of.
const VaultFunction = "!vault"

const vaultHeader = "$ANSIBLE_VAULT;"

// maxVaultValues bounds those of one file, since each takes Ansible a while.
const maxVaultValues = 1000

// readTags refuses the tags in a file that mean nothing to opera, and returns
// the texts of its !vault values by their ciphertexts.
func readTags(root *yamldoc.Node, decrypt Decrypter, isInputs bool) (texts map[string]string, problems diag.List) {
	var first *yamldoc.Node
	texts = map[string]string{}
	for n := range root.Tagged() {
		switch {
		case len(problems) > diag.MaxShown:
			return nil, problems
		case n.Tag == yamldoc.Unknown:
			// The tag is not named: it may be a password that starts with !.
			problems.Errorf(n.Position, "this value has a tag that opera does not know, or that does not suit it").
				Hint("opera knows !unsafe and !vault, and in an inputs file !command, !output, !env and !file; put a value that starts with ! in quotes").Sensitive = true
		case n.Tag.IsReference():
			problems = append(problems, checkReference(n, isInputs)...)
		case n.Tag != yamldoc.Vault:
		case !strings.HasPrefix(n.Text, vaultHeader):
			problems.Errorf(n.Position, "this !vault value is not encrypted").Hint("write it with ansible-vault encrypt_string").Sensitive = true
		default:
			if texts[n.Text] = ""; first == nil {
				first = n
			}
		}
	}
	if first == nil || problems.HasErrors() {
		return nil, problems
	}
	if problems = decrypt.fill(texts, first.Position); problems.HasErrors() {
		return nil, problems
	}
	return texts, nil
}

// fill gives each ciphertext its text.
func (decrypt Decrypter) fill(texts map[string]string, at diag.Position) (problems diag.List) {
	if decrypt == nil {
		problems.Errorf(at, "only someone who may bring templates may have a vault decrypted")
		return problems
	}
	if len(texts) > maxVaultValues {
		problems.Errorf(at, "the file holds more than the limit of %d !vault values", maxVaultValues)
		return problems
	}
	ciphertexts := slices.Sorted(maps.Keys(texts))
	decrypted, err := decrypt(ciphertexts)
	if err != nil {
		problems.Errorf(at, "what is encrypted in this file cannot be decrypted: %v", err).
			Hint("name the password's file in ANSIBLE_VAULT_PASSWORD_FILE, or as vault_password_file in ansible.cfg")
	}
	for i, text := range decrypted {
		if texts[ciphertexts[i]] = text; !utf8.ValidString(text) {
			problems.Errorf(at, "what is encrypted in this file is not UTF-8 text").Hint("encode it in Base64 before you encrypt it")
		}
	}
	return problems
}

// readEncrypted reads a file that is encrypted as a whole. Messages get none of its lines.
func readEncrypted(file *diag.File, decrypt Decrypter) (*yamldoc.Node, diag.List) {
	texts := map[string]string{file.Text: ""}
	if problems := decrypt.fill(texts, diag.Position{File: file}); problems.HasErrors() {
		return nil, problems
	}
	root, problems := yamldoc.Parse(&diag.File{Location: file.Location, Text: texts[file.Text]})
	unquoted := diag.Position{File: &diag.File{Location: file.Location}}
	for _, problem := range problems {
		problem.Position.File, problem.Related = unquoted.File, nil
	}
	if root != nil {
		root = root.At(unquoted)
	}
	return root, problems
}

// vaults holds the !vault values of a service's files.
type vaults struct {
	texts map[string]string
	// unread holds the places of those that have not been read as values.
	unread map[diag.Position]bool
}

func (p *parser) takeTags(root *yamldoc.Node) {
	if p.options.Standard {
		return // It refuses the tags on values, and decrypts nothing.
	}
	texts, problems := readTags(root, p.options.Decrypt, false)
	p.problems = append(p.problems, problems...)
	maps.Copy(p.vaults.texts, texts)
	for key, section := range root.Entries() {
		for n := range section.Tagged() {
			if n.Tag == yamldoc.Vault && texts != nil && key.Text != "dsl_definitions" {
				p.vaults.unread[n.Position] = true
			}
		}
	}
}

func (r reader) vaultExpr(n *yamldoc.Node) *Expr {
	text, ok := r.vaults.texts[n.Text]
	if !ok {
		return invalid(n.Position) // It was reported.
	}
	delete(r.vaults.unread, n.Position)
	e := call(n.Position, VaultFunction)
	e.Secret = text
	return e
}

// checkVaultsRead sees to it that no ciphertext passes for a name or a setting.
func (p *parser) checkVaultsRead() {
	if p.problems.HasErrors() {
		return // What is broken was not read.
	}
	for at := range p.vaults.unread {
		p.errorf(at, "!vault can only stand for the value of a property, attribute, input or output")
	}
}
