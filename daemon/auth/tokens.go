// Package auth creates, checks and revokes the daemon's tokens. Only their
// hashes are stored. What each role may do is decided route by route, in rest.
package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"opera/daemon/api"
	"opera/daemon/records"
	"opera/internal/diag"
	"opera/internal/disk"
)

// AdminFile is the file in the data folder that holds the first token.
const AdminFile = "admin-token"

const adminName = "admin"

// byHash needs no slow hash or salt, as a token is 128 random bits.
const byHash records.Table[api.Token] = "tokens"

// Tokens are those of one data folder.
type Tokens struct {
	file *records.File
	// lent holds, by hash, the tokens that are not stored.
	lent map[string]api.Token
}

// Open returns the tokens kept in file.
func Open(file *records.File) *Tokens { return &Tokens{file: file, lent: map[string]api.Token{}} }

// Create returns a new token with its secret.
func (t *Tokens) Create(_ context.Context, request api.TokenRequest) (token api.Token, err error) {
	if err := api.CheckName(request.Name); err != nil && request.Name != "" {
		return token, err
	}
	if !request.Role.Includes(api.Viewer) {
		return token, diag.Errorf(diag.Invalid, "there is no role %q; use viewer, planner, operator or admin", request.Role)
	}
	expires, err := Expiry(request, time.Now())
	if err := cmp.Or(err, request.Deployments.Check()); err != nil {
		return token, err
	}
	err = t.file.Update(func(tx *records.Tx) error {
		if request.Name == "" {
			request.Name = freeName(tx, request.Role)
		} else if _, taken := find(tx, request.Name); taken {
			return diag.Errorf(diag.Refused, "there is already a token named %q; choose another name, or revoke that one", request.Name)
		}
		token = create(tx, request, expires)
		return nil
	})
	return token, err
}

// Expiry returns when the token of a request would end, or zero for never.
func Expiry(request api.TokenRequest, now time.Time) (time.Time, error) {
	expires, ok := api.ParseMoment(request.Expires, now.Add)
	if request.Expires != "" && (!ok || !expires.After(now)) {
		return expires, diag.Errorf(diag.Invalid, "%.40q is no time in the future; write it like 12h, 30d or 2030-01-31", request.Expires)
	}
	return expires, nil
}

// Bootstrap writes AdminFile, unless that file or its token exists. Revoking
// the first token therefore lasts, and deleting the file too asks for a new one.
func (t *Tokens) Bootstrap() error {
	path := filepath.Join(t.file.Dir(), AdminFile)
	return t.file.Update(func(tx *records.Tx) error {
		_, err := os.Lstat(path)
		if _, exists := find(tx, adminName); exists || err == nil {
			return nil
		}
		token := create(tx, api.TokenRequest{Name: adminName, Role: api.Admin}, time.Time{})
		return t.file.WriteFile(path, disk.Bytes([]byte(token.Secret+"\n")))
	})
}

// Lend returns the secret of a token that ends with this process. It must not be
// called once tokens are being checked.
func (t *Tokens) Lend(name string, role api.Role) (secret string) {
	secret = rand.Text()
	t.lent[hash(secret)] = api.Token{Name: name, Role: role, Created: time.Now().UTC()}
	return secret
}

// List returns the tokens by name, without secrets.
func (t *Tokens) List(context.Context) (tokens []api.Token, err error) {
	err = t.file.View(func(tx *records.Tx) error {
		for _, token := range byHash.All(tx, "") {
			tokens = append(tokens, token)
		}
		return nil
	})
	slices.SortFunc(tokens, func(a, b api.Token) int { return strings.Compare(a.Name, b.Name) })
	return tokens, err
}

// Revoke ends a token at once.
func (t *Tokens) Revoke(_ context.Context, name string) error {
	return t.file.Update(func(tx *records.Tx) error {
		key, found := find(tx, name)
		if !found {
			return diag.Errorf(diag.NotFound, "there is no token named %q; the list of tokens has their names", name)
		}
		byHash.Delete(tx, key)
		return nil
	})
}

// Authenticate returns the token that has this secret. One that has expired comes with its error.
func (t *Tokens) Authenticate(secret string) (token api.Token, err error) {
	if secret == "" {
		return token, diag.Errorf(api.Unauthorized, "the daemon needs a token; set OPERA_TOKEN, or send it as \"Authorization: Bearer TOKEN\"")
	}
	if token, found := t.lent[hash(secret)]; found {
		return token, nil
	}
	err = t.file.View(func(tx *records.Tx) error {
		var found bool
		if token, found = byHash.Get(tx, hash(secret)); !found {
			return diag.Errorf(api.Unauthorized, "the token is unknown or was revoked; ask an admin for a new one")
		}
		if token.HasExpired(time.Now()) {
			return diag.Errorf(api.Unauthorized, "the token %q expired at %s; ask an admin for a new one", token.Name, token.Expires.Format(time.RFC3339))
		}
		return nil
	})
	return token, err
}

func create(tx *records.Tx, request api.TokenRequest, expires time.Time) api.Token {
	secret := "opera_" + rand.Text()
	token := api.Token{Name: request.Name, Role: request.Role, Deployments: request.Deployments, Expires: expires, Created: time.Now().UTC()}
	byHash.Put(tx, hash(secret), token)
	token.Secret = secret
	return token
}

func freeName(tx *records.Tx, role api.Role) string {
	taken := map[string]bool{}
	for _, token := range byHash.All(tx, "") {
		taken[token.Name] = true
	}
	for number := 1; ; number++ {
		if name := fmt.Sprintf("%s-%d", role, number); !taken[name] {
			return name
		}
	}
}

func find(tx *records.Tx, name string) (key string, found bool) {
	for key, token := range byHash.All(tx, "") {
		if token.Name == name {
			return key, true
		}
	}
	return "", false
}

func hash(secret string) string {
	return disk.Digest([]byte(secret))
}
