package auth

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"opera/daemon/api"
	"opera/daemon/records"
)

func TestATokenWorksUntilRevokedAndIsNotStored(t *testing.T) {
	dir := t.TempDir()
	tokens := Open(records.Open(dir, ""))
	created, err := tokens.Create(t.Context(), api.TokenRequest{Name: "ci", Role: api.Operator})
	if err != nil {
		t.Fatal(err)
	}
	if found, err := tokens.Authenticate(created.Secret); err != nil || found.Role != api.Operator || found.Secret != "" {
		t.Fatalf("got %+v, %v", found, err)
	}
	if stored, _ := os.ReadFile(filepath.Join(dir, "records.db")); bytes.Contains(stored, []byte(created.Secret)) {
		t.Error("the token is stored")
	}
	for _, bad := range []api.TokenRequest{{Name: "ci", Role: api.Admin}, {Name: "a b", Role: api.Admin}, {Name: "x", Role: "root"}} {
		if _, err := tokens.Create(t.Context(), bad); err == nil {
			t.Errorf("%+v was created", bad)
		}
	}
	if err := tokens.Revoke(t.Context(), "ci"); err != nil {
		t.Fatal(err)
	}
	if _, err := tokens.Authenticate(created.Secret); err == nil {
		t.Fatal("a revoked token works")
	}
}

func TestTheFirstTokenStaysRevokedUntilItsFileIsDeleted(t *testing.T) {
	dir := t.TempDir()
	tokens, path := Open(records.Open(dir, "")), filepath.Join(dir, AdminFile)
	worksAfterStart := func() bool {
		if err := tokens.Bootstrap(); err != nil {
			t.Fatal(err)
		}
		secret, _ := os.ReadFile(path)
		token, _ := tokens.Authenticate(strings.TrimSpace(string(secret)))
		return token.Role == api.Admin
	}
	if first, second := worksAfterStart(), worksAfterStart(); !first || !second {
		t.Fatal("the first token does not work")
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
	if tokens.Revoke(t.Context(), "admin") != nil || worksAfterStart() {
		t.Fatal("a start brought the revoked token back")
	}
	if os.Remove(path) != nil || !worksAfterStart() {
		t.Fatal("no new token was written")
	}
}
