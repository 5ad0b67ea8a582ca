package state

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"opera/internal/disk"
)

func wantNothingPlain(t *testing.T, dir string, deployed snapshot) {
	t.Helper()
	for name, data := range tree(dir) {
		for _, telling := range []string{secret, deployed.revisions[0].Files[0].Digest} {
			if strings.Contains(name+data, telling) {
				t.Errorf("%s gives away %s", name, telling)
			}
		}
	}
}

func TestAKeyEncryptsAllThatWasPlain(t *testing.T) {
	plain := Open(newDir(t), Options{})
	deploy(t, plain)
	w := lock(t, plain)
	backup := must(w.Reset())
	ok(w.Close())
	want := deploy(t, plain)

	s := Open(plain.dir, Options{AgeKey: "# created: today\r\n" + newKey() + "\r\n"})
	wantDeployed(t, s, want)
	w = lock(t, s)
	wantDeployed(t, s, want)
	equal(t, "plan", string(must(s.Plan("plan"))), secret)
	wantNothingPlain(t, s.dir, want)

	must(w.Reset())
	ok(w.Import(must(os.Open(backup))))
	wantDeployed(t, s, want)
	wantNothingPlain(t, s.dir, want)
}

func TestMissingOrWrongKey(t *testing.T) {
	right := Open(newDir(t), Options{AgeKey: newKey()})
	want := deploy(t, right)
	var archive bytes.Buffer
	ok(right.Export(&archive))
	before := tree(right.dir)
	wantNothingPlain(t, right.dir, want)

	for key, message := range map[string]string{
		"":                         "is encrypted: give its age key",
		newKey():                   "is encrypted with another age key",
		"AGE-SECRET-KEY-" + secret: "the age key cannot be read",
	} {
		s := Open(right.dir, Options{AgeKey: key})
		_, lockErr := s.Lock(t.Context(), Holder{}, false)
		_, openErr := s.Open(want.revisions[0].Files[0].Digest)
		_, logsErr := s.Logs(0)
		_, planErr := s.Plan("plan")
		for _, err := range []error{s.View(Check), s.SavePlan("new", []byte(secret)), lockErr, openErr, logsErr, planErr} {
			wantMessage(t, err, message)
			equal(t, "the error quotes the key", strings.Contains(err.Error(), secret), false)
		}
	}
	equal(t, "files", tree(right.dir), before)
	wantError(t, lock(t, Open(newDir(t), Options{})).Import(&archive), disk.ErrKey)
}

func TestLostDataKeyIsDamage(t *testing.T) {
	s := Open(newDir(t), Options{AgeKey: newKey()})
	deploy(t, s)
	ok(os.Remove(s.path(keyName)))
	wantError(t, s.View(Check), ErrDamaged)
	wantError(t, lock(t, s).Commit(Change{}), ErrDamaged)
}
