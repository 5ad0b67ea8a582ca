package secret

import (
	"reflect"
	"testing"
)

func TestText(t *testing.T) {
	var m Masker
	m.Learn("db_password", false, `it's "a" pass&word`)
	m.Learn("login", false, map[string]any{"token": "abcd", "token_type": "password", "api_key": "abcd-longer", "secret": "no"})
	m.Learn("access_key", false, "wJ+x/FE MI")
	m.Learn("key", true, "first line\nsecond line\n")
	m.Learn("passphrase", false, "Grüße 🔑")
	for text, want := range map[string]string{
		`x it's "a" pass&word y`:          "x (sensitive) y",
		`{"msg": "it's \"a\" pass&word"}`: `{"msg": "(sensitive)"}`,
		"?p=it%27s+%22a%22+pass%26word":   "?p=(sensitive)",
		`"Gr\u00fc\u00dfe \ud83d\udd11"`:  `"(sensitive)"`,
		`+ login 'it'\''s "a" pass&word'`: "+ login '(sensitive)'",
		"?k=wJ%2Bx/FE%20MI":               "?k=(sensitive)",
		"cm9vdDphYmNkLWxvbmdlcg==":        "cm9vdDp(sensitive)g==",
		"YWJjZC1sb25nZXIK":                "(sensitive)IK",
		"abcd-longer":                     "(sensitive)",
		"  second line":                   "  (sensitive)",
		"no password here":                "(sensitive) password here",
		"u:no@host no no, not now":        "u:(sensitive)@host (sensitive) (sensitive), not now",
	} {
		if got := m.Text(text); got != want {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestValue(t *testing.T) {
	var m Masker
	m.Learn("secret", false, "no")
	got := m.Value("settings", false, map[string]any{"password": int64(1), "list": []any{"no", "note", int64(1)}, "token": nil})
	want := map[string]any{"password": Hidden, "list": []any{Hidden, "note", int64(1)}, "token": nil}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestADiffHidesSecretsThatOperaNeverHad(t *testing.T) {
	for line, want := range map[string]string{
		"+db_password = hunter2":               "+db_password = (sensitive)",
		`-{"user": "a", "apiKey": "hunter2"}`:  `-{"user": "a", "apiKey": (sensitive)`,
		" export PGPASSWORD=hunter2":           " export PGPASSWORD=(sensitive)",
		"+  password hunter2":                  "+  password (sensitive)",
		"+<password>hunter2</password>":        "+<password>(sensitive)",
		"+url: postgres://app:hunter2@db/shop": "+url: postgres://app:(sensitive)@db/shop",
		"+token_ttl: 30":                       "+token_ttl: 30",
		" secrets:":                            " secrets:",
	} {
		if got := new(Masker).Diff(line + "\n"); got != want+"\n" {
			t.Errorf("%q became %q, want %q", line, got, want)
		}
	}
}
