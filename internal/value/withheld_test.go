package value

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzAConcealedValueIsStoredWithoutItsSecretAndComesBack(f *testing.F) {
	f.Add("a/b c\"", "before ", " after")
	f.Add("line\nline\n", "", "")
	f.Add("x", `{"$withheld":["withhold",1,"word"]}`, "$")
	f.Fuzz(func(t *testing.T, secret, before, after string) {
		const mark = "planted"
		if all := secret + "\n" + before + "\n" + after; !utf8.ValidString(all) || strings.Contains(all+before+after, mark) {
			t.Skip()
		}
		secret = mark + secret
		traces := Traces(secret, Deferred(Withhold, int64(1), "word"))
		result := map[string]any{"id": int64(7), "by key": map[string]any{secret: before}, withheldTag: []any{Withhold, int64(1), "word"}}
		for _, trace := range traces {
			result["list"] = []any{result["list"], before + trace.Text + after}
		}
		stored := Encode(Conceal(result, traces))
		if bytes.Contains(stored, []byte(mark)) {
			t.Fatalf("it is stored as %s", stored)
		}
		decoded, _ := Decode(stored)
		if id, _ := CallOrDefer(Pick, decoded, "id"); id != int64(7) {
			t.Errorf("what lies beside the secret is %v", id)
		}
		revealed, err := Reveal(decoded, func(int64, []any) (any, error) { return secret, nil })
		if err != nil || !Equal(revealed, result) {
			t.Errorf("got %s, %v; want %s", Encode(revealed), err, Encode(result))
		}
	})
}
