package addr_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"opera/internal/addr"
)

// pieces are what an address's own syntax is made of.
var pieces = []string{"a", "é", "_", "_0", "1", "-", "--", "#", "#2", "/", " ", "[", "]", `"`, `["`, `"]`, `\`, "\n", "<"}

func randomName(r *rand.Rand) string {
	var name strings.Builder
	for range 1 + r.IntN(4) {
		name.WriteString(pieces[r.IntN(len(pieces))])
	}
	return name.String()
}

func randomInstance(r *rand.Rand) addr.Instance {
	template := addr.Template(randomName(r))
	if r.IntN(2) == 0 {
		return template.Keyed(randomName(r))
	}
	return template.At(r.IntN(12))
}

// wantRoundTrip also shows that no two addresses share a stored form.
func wantRoundTrip(t *testing.T, entity addr.Entity) {
	t.Helper()
	var node addr.Instance
	text, _ := entity.Node.MarshalText()
	if err := node.UnmarshalText(text); err != nil || node != entity.Node {
		t.Fatalf("%#v is written as %s, and read as %#v (%v)", entity.Node, text, node, err)
	}
	var back addr.Entity
	data, _ := json.Marshal(entity)
	if err := json.Unmarshal(data, &back); err != nil || back != entity {
		t.Fatalf("%#v is written as %s, and read as %#v (%v)", entity, data, back, err)
	}
}

func TestAddressesComeBackAsWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var last addr.Entity
	wantRoundTrip(t, last)
	for range 20_000 {
		entity := randomInstance(r).Entity()
		if r.IntN(2) == 0 {
			entity.Requirement, entity.Target, entity.Repeat = randomName(r), randomInstance(r), r.IntN(3)
		}
		wantRoundTrip(t, entity)
		if order := entity.Compare(last); order != -last.Compare(entity) || (order == 0) != (entity == last) {
			t.Fatalf("%#v and %#v compare as %d", entity, last, order)
		}
		last = entity
	}
}

func TestForms(t *testing.T) {
	web, db := addr.Template("web").At(1), addr.Template("db").Keyed("eu 1")
	for entity, want := range map[addr.Entity][2]string{
		web.Entity(): {`web_1`, `"web_1"`},
		db.Entity():  {`db[eu 1]`, `"db[\"eu 1\"]"`},
		{Node: web, Requirement: "uses", Target: web}:           {`web_1--uses--web_1`, `["web_1","uses","web_1",0]`},
		{Node: web, Requirement: "uses", Target: db, Repeat: 1}: {`web_1--uses--db[eu 1]#2`, `["web_1","uses","db[\"eu 1\"]",1]`},
	} {
		if data, _ := json.Marshal(entity); [2]string{entity.String(), string(data)} != want {
			t.Errorf("got %s and %s, want %s", entity, data, want)
		}
	}
	for _, text := range []string{"web", "_0", "web_", "web_x", `["a"]`, `web["\"]`} {
		if err := new(addr.Instance).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%s is taken for an address", text)
		}
	}
}

// Whatever is taken for an address must be written as one that reads the same.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{`web_0`, `a_0_01`, `db["a\"]"]`, `db[""]`, `"web_0"`, `["a_0","r","b[\"k\"]",1]`, `["a_0","r"]`, `["a_0","r","",1]`, `null`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var node addr.Instance
		if utf8.ValidString(text) && node.UnmarshalText([]byte(text)) == nil {
			wantRoundTrip(t, node.Entity())
		}
		var entity addr.Entity
		if json.Unmarshal([]byte(text), &entity) == nil {
			wantRoundTrip(t, entity)
		}
	})
}
