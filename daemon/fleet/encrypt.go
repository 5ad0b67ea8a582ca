package fleet

import (
	"cmp"
	"context"
	"errors"
	"os"

	"opera/daemon/records"
	"opera/state"
)

// EncryptSources converts the sources, their URLs, the hooks and the waiting changes that were stored without an age key.
func (f *Fleet) EncryptSources() error {
	err := f.file.Update(func(tx *records.Tx) error {
		return cmp.Or(
			deployments.Edit(tx, func(r *record) error { return cmp.Or(f.file.Reseal(&r.Origin.Sealed), f.file.Reseal(&r.SealedHook)) }),
			approvals.Edit(tx, func(a *approval) error { return f.file.Reseal(&a.Pinned.Brought.Sealed) }),
			savedPlans.Edit(tx, func(p *savedPlan) error { return f.file.Reseal(&p.Brought.Sealed) }))
	})
	if err != nil {
		return err
	}
	return cmp.Or(f.file.EncryptFiles(f.approvalsDir()), f.sources.Encrypt())
}

// EncryptStates does to each state in the data folder what its next run would: taking
// the lock with a key encrypts it. One that fails does not hold up the rest.
func (f *Fleet) EncryptStates(ctx context.Context) (failures error) {
	entries, _ := os.ReadDir(f.statesDir()) // There is none until the first deploy.
	for _, entry := range entries {
		store := state.Open(f.dir(entry.Name()), state.Options{AgeKey: f.options.AgeKey})
		writer, err := store.Lock(ctx, state.Holder{Command: "encryption"}, false)
		if err == nil {
			err = writer.Close()
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
