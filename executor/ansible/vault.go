package ansible

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"sync"

	"opera/executor"
)

// A vaultWatch passes on what python/opera_ansible/vaults.py has seen decrypted, ahead of any line that may show it.
type vaultWatch struct {
	scratch string
	next    func(executor.Line)

	mu      sync.Mutex
	offset  int64
	known   map[string]bool
	secrets []string
}

func (v *vaultWatch) watch(line executor.Line) {
	v.catchUp()
	v.next(line)
}

// catchUp returns all the secrets so far.
func (v *vaultWatch) catchUp() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	file, err := os.Open(filepath.Join(v.scratch, "decrypted.jsonl"))
	if err != nil {
		return v.secrets // nothing has been decrypted
	}
	defer file.Close()
	added, _ := io.ReadAll(io.NewSectionReader(file, v.offset, 1<<40))
	added = added[:bytes.LastIndexByte(added, '\n')+1]
	v.offset += int64(len(added))
	for line := range bytes.Lines(added) {
		var secrets []string
		_ = json.Unmarshal(line, &secrets) // each line is written whole
		for _, secret := range secrets {
			if !v.known[secret] {
				v.known[secret], v.secrets = true, append(v.secrets, secret)
				v.next(executor.Line{Kind: executor.SecretLine, Text: secret})
			}
		}
	}
	return v.secrets
}

// giveSuperseded leaves the earlier ciphertexts where vaults.py looks for them.
func giveSuperseded(op executor.Operation, scratch string) error {
	if op.Project.Superseded == nil {
		return nil
	}
	text, _ := json.Marshal(op.Project.Superseded) // strings always marshal
	return os.WriteFile(filepath.Join(scratch, "superseded.json"), text, 0o600)
}
