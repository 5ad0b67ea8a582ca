package ansible

import (
	"encoding/json"
	"os"
	"path/filepath"

	"opera/executor"
)

// maxDiffBytes bounds the texts of one operation's diffs.
const maxDiffBytes = 4 << 20

// askForDiffs leaves in the scratch folder what python/opera_ansible/diffs.py looks for.
func askForDiffs(op executor.Operation, scratch string) error {
	if op.Mode != executor.Diff {
		return nil
	}
	vouched, _ := json.Marshal(op.Vouched) // strings always marshal
	return os.WriteFile(filepath.Join(scratch, "vouched.json"), vouched, 0o600)
}

func (r *report) addDiff(diff executor.FileDiff) {
	if r.diffBytes += len(diff.Text); r.diffBytes > maxDiffBytes && diff.Text != "" {
		diff.Text, diff.Withheld = "", "the operation's diffs are past 4 MiB"
	}
	r.gathered.Diffs = append(r.gathered.Diffs, diff)
}
