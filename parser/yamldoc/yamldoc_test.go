package yamldoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"opera/internal/diag"
)

func read(t *testing.T, text string) *Node {
	t.Helper()
	n, problems := Read("file.yaml", strings.NewReader(text))
	if len(problems) > 0 {
		t.Fatalf("reading %q: %v", text, problems)
	}
	return n
}

func TestOrdinaryFilesReadAlike(t *testing.T) {
	const clean = "name: café/😀\nports:\n  - 80\nnote: |\n  two\n  lines\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	want := read(t, clean).Flow()
	for name, text := range map[string]string{
		"CRLF":      strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":       "\ufeff" + clean,
		"UTF-16":    utf16,
		"directive": "# first\n%YAML 1.2\n---\n" + clean + "...\n",
		"markers":   "---\n" + clean + "---\n",
		"JSON":      "{\n\t\"name\": \"caf\\u00e9\\/\\ud83d\\ude00\",\n\t\"ports\":[80],\n\t\"note\": \"two\\nlines\\n\"\n}",
		"merge":     "<<: [ { name: café/😀, ports: [ 80 ] }, { name: other, note: lost } ]\nnote: \"two\\nlines\\n\"\n",
	} {
		if got := read(t, text).Flow(); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestScalarsFollowYAML12(t *testing.T) {
	for text, want := range map[string]Kind{
		"no": String, "1:30": String, "1_000": String, "2024-05-01": String, "0b11": String, `"1"`: String, "!!str 1": String,
		"0644": Int, "0o17": Int, "0xFF": Int, "1.10": Float, "1e3": Float, "-.inf": Float, "!!float 1": Float, "True": Bool, "~": Null,
	} {
		if got := read(t, "a: "+text).Get("a").Kind; got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
	if number, _ := read(t, "0644").Int(); number != 644 {
		t.Errorf("0644 is %d", number)
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		laughs += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for want, text := range map[string]string{
		"aliases expand to more than the limit":      laughs,
		"contains itself":                            "a: &a [*a]",
		"nested deeper than the limit":               strings.Repeat("[", 100_000),
		"deeper than the limit of 200":               strings.Repeat("[", 300) + strings.Repeat("]", 300),
		"more than the limit of 3000000 values":      "{" + strings.Repeat("a,", maxValues) + "}",
		"file.yaml:2:1: the key \"a\" appears twice": "a: 1\na: 2",
		"file.yaml:2:1: this line is indented with":  "a:\n\tb: 1",
		"file.yaml:2: the file is not UTF-8":         "a: 1\nb: caf\xe9\n",
		"file.yaml:2: this line has an alias":        "a: 1\nb: *c\n",
		"file.yaml:1: this is not valid YAML":        "a: @b",
		"file.yaml:3: this is not valid YAML":        "a: 1\nb: 2\nc: [ 1\nd: 2",
		"file.yaml:2: this line has a control":       "a: 1\nb: \x1b",
		"file.yaml:2: neither YAML nor JSON":         "{\n  // note\n  \"a\": 1\n}",
		"file.yaml:1: neither YAML nor JSON":         "{ \"a\": [ 1, // 2,\n 3 ] }",
		"file.yaml:1: neither YAML nor JSON has //":  "// from: the ticket\na: 1\n",
		"file.yaml:2: neither YAML nor JSON has /*":  "\n/* note */\n{ \"a\": 1 }",
		"file.yaml:1: this line is a Markdown":       "```json\n{ \"a\": 1 }\n```\n",
		"file.yaml:2: this line is a Markdown":       "a: 1\n```\n",
		"in place of a pair":                         `a: "\ud83d\ude00"`,
		"no-break space":                             "a: 1\nb:\u00a02\nc: 3\n",
		"second YAML document":                       "a: 1\n---\nb: 2",
		"limit of 250000 keys":                       "{" + strings.Repeat("a,", maxEntries+1) + "}",
		"file.yaml:3:5: this map has more":           "s:\n  node_templates:\n" + strings.Repeat("    a: {}\n", maxEntries+1),
		"holds more than the limit":                  "a:\n" + strings.Repeat("- {{{{}}}}\n", 400_000),
		"file.yaml: the file holds more than":        strings.Repeat("# comment\n", maxValues+1),
		"larger than the limit of 64 MB":             strings.Repeat(" ", MaxSize+1),
		"<< merges maps":                             "<<: 1",
	} {
		if _, problems := Read("file.yaml", strings.NewReader(text)); !strings.Contains(problems.Error(), want) {
			t.Errorf("got %q, want %q", problems.Error(), want)
		}
	}
}

func TestJSONIsReadAsJSON(t *testing.T) {
	n := read(t, "{\"a\"\n:\"x\u0085 y\u2028\x7f\",\n  \"é\": [ 1E3, \"<<\" ]}")
	if got := n.Get("a").Text; got != "x\u0085 y\u2028\x7f" {
		t.Errorf("read %q", got)
	}
	if number := n.Get("é").Children[0]; number.InYAML11() != 1000.0 || number.Position.String() != "file.yaml:3:10" {
		t.Errorf("read %v at %s", number.InYAML11(), number.Position)
	}
	if _, problems := Read("a.json", strings.NewReader("{\n\"a\": tru }")); !strings.Contains(problems.Error(), "a.json:2: this is not valid JSON") {
		t.Errorf("got %v", problems)
	}
}

func TestEncodeQuotesWhatYAML11Misreads(t *testing.T) {
	var out bytes.Buffer
	document := json.RawMessage(`{"z":"no","y":["0644","1:30","1e3","plain"],"a":{"big":1e+21,"none":null,"empty":{}}}`)
	if err := Encode(&out, document); err != nil {
		t.Fatal(err)
	}
	const want = `z: "no"
"y":
  - "0644"
  - "1:30"
  - "1e3"
  - plain
a:
  big: 1.0e+21
  none: null
  empty: {}
`
	if got := out.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestEncodeKeepsEveryString(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a1 .:#-\n\t'\"")))).Draw(t, "text")
		var out bytes.Buffer
		if err := Encode(&out, map[string][]string{"a": {text}}); err != nil {
			t.Fatal(err)
		}
		n, problems := Read("", &out)
		if len(problems) > 0 || n.Flow() != fmt.Sprintf(`{"a": [%q]}`, text) {
			t.Fatalf("read back %v, %v", n, problems)
		}
	})
}

func TestReadingStopsAfterEnoughProblems(t *testing.T) {
	root, problems := Read("file.yaml", strings.NewReader(strings.Repeat("a: 1\n", 10_000)))
	if root != nil || len(problems) != diag.MaxShown+1 {
		t.Errorf("got %d problems", len(problems))
	}
}

// FuzzParse checks that any text is read, and its problems shown, without a panic.
func FuzzParse(f *testing.F) {
	f.Add("a:\n  b: \"x\n    c: y\"\n  d: &d { e: 1 }\n  <<: *d\n")
	f.Add("a:\n  text: |\n    b: 1\n  c: !unsafe [ 1, { d: ! 2 } ]\n")
	f.Add(`{"a": ["\ud83d\ude00", 1e3]}`)
	f.Fuzz(func(t *testing.T, text string) {
		root, problems := Parse(&diag.File{Text: text})
		if problems.Reports(); root == nil && !problems.HasErrors() {
			t.Error("it was refused without a reason")
		}
	})
}

func TestWhatOnlyYAML12AllowsIsRead(t *testing.T) {
	for text, want := range map[string]string{
		`{ u: http://h/x?full=1, a?: b ? c }`:               `{"u": "http://h/x?full=1", "a?": "b ? c"}`,
		"[ ::1, :x, ?y, what?, {a: :b} ]":                   `["::1", ":x", "?y", "what?", {"a": ":b"}]`,
		`a: [ "x\/y", "x\\/y", "x\\\/y", 'x\/y', x\/y ]`:    `{"a": ["x/y", "x\\/y", "x\\/y", "x\\/y", "x\\/y"]}`,
		"a: |\n  s/\\//?/ :x\n? b\n: { ? c : d, \"e\" :f }": `{"a": "s/\\//?/ :x\n", "b": {"c": "d", "e": "f"}}`,
		"a: &x.é 1\nb: [ *x.é, '*x.é', a&b.c ]":             `{"a": 1, "b": [1, "*x.é", "a&b.c"]}`,
		"a: x\u2028y\u0085z":                                `{"a": "x\u2028y\u0085z"}`,
		"a: \"\ufdd0 \\ufdd1 x?\"":                          `{"a": "\ufdd0 \ufdd1 x?"}`,
	} {
		if got := read(t, text).Flow(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if at := read(t, `a: [ "\/", x?y, :z, last ]`).Get("a").Children[3].Position; at.Column != 21 {
		t.Errorf("the stand-ins moved a value to %s", at)
	}
}

// Stand-ins may only ever turn a refusal or a misread flow scalar into a reading.
func TestStandInsChangeNoQuotedOrBlockText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + rapid.StringOf(rapid.RuneFrom([]rune(`a ?:/\,[{&*.`))).Draw(t, "text")
		n, problems := Parse(&diag.File{Text: fmt.Sprintf("- &a.b %q\n- '%s'\n- |-\n  %s\n", text, text, text)})
		if len(problems) > 0 || n.Flow() != fmt.Sprintf("[%[1]q, %[1]q, %[1]q]", text) {
			t.Fatalf("read %v, %v", n, problems)
		}
	})
}
