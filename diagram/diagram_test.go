package diagram

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"opera/workflow"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// node makes a node from requirements written as "name:target"; "host" is a hosting one.
func node(name, kind string, requirements ...string) workflow.Node {
	n := workflow.Node{ID: name + "_0", Name: name, Template: name, Type: "shop.nodes." + kind}
	for _, text := range requirements {
		requirement, target, _ := strings.Cut(text, ":")
		n.Requirements = append(n.Requirements, workflow.Requirement{Name: requirement, Target: target + "_0", Hosts: requirement == "host"})
	}
	return n
}

func shop() *workflow.Service {
	return &workflow.Service{Nodes: []workflow.Node{
		node("web_vm", "Compute"),
		node("db_vm", "Compute"),
		node("db", "Database", "host:db_vm"),
		node("app", "Application", "host:web_vm", "database:db", "replica:db"),
		node("proxy", "Proxy", "host:web_vm", "backend:app", "dependency:db"),
	}}
}

func TestTreeNestsNodesUnderTheirHosts(t *testing.T) {
	want := `web_vm  (Compute)
├── app  (Application)
│       needs database, replica → db
└── proxy  (Proxy)
        needs backend → app
        needs db
db_vm  (Compute)
└── db  (Database)
`
	if got := string(Tree(shop())); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAVersionStaysInATypesName(t *testing.T) {
	service := &workflow.Service{Nodes: []workflow.Node{node("db", "MySQL_5.7-w1")}}
	if got := string(Tree(service)); got != "db  (MySQL_5.7-w1)\n" {
		t.Errorf("got %q", got)
	}
}

func TestRowsPutEachNodeAboveWhatItNeedsAndNoneOnAnother(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		service := &workflow.Service{}
		for i := range rapid.IntRange(0, 60).Draw(t, "nodes") {
			var requirements []string
			for _, target := range rapid.SliceOfN(rapid.IntRange(0, max(i-1, 0)), 0, min(i, 3)).Draw(t, "targets") {
				requirements = append(requirements, fmt.Sprintf("uses:n%d", target))
			}
			service.Nodes = append(service.Nodes, node(fmt.Sprintf("n%d", i), "Thing", requirements...))
		}
		layout := Arrange(service)
		boxes := map[string]Box{}
		for i, a := range layout.Boxes {
			boxes[a.ID] = a
			if a.X < 0 || a.Y < 0 || a.X+a.Width > layout.Width || a.Y+a.Height > layout.Height {
				t.Fatalf("%+v is off the page", a)
			}
			for _, b := range layout.Boxes[:i] {
				if a.X < b.X+b.Width && b.X < a.X+a.Width && a.Y < b.Y+b.Height && b.Y < a.Y+a.Height {
					t.Fatalf("%+v covers %+v", a, b)
				}
			}
		}
		for _, edge := range layout.Edges {
			if boxes[edge.From].Y >= boxes[edge.To].Y {
				t.Fatalf("%s is not above %s", edge.From, edge.To)
			}
		}
	})
}

func TestALargeServiceIsDrawnMachineByMachine(t *testing.T) {
	const machines, guests = 30, 5
	service := &workflow.Service{}
	for m := range machines {
		service.Nodes = append(service.Nodes, node(fmt.Sprint("vm", m), "Compute"))
		for g := range guests {
			service.Nodes = append(service.Nodes, node(fmt.Sprint("app", m, g), "Thing", fmt.Sprint("host:vm", m), fmt.Sprint("uses:app", m/2, 0)))
		}
	}
	layout := Arrange(service)
	for boxes := range slices.Chunk(layout.Boxes, 1+guests) {
		for _, guest := range boxes[1:] {
			if above := boxes[0].Y - guest.Y; above <= 0 || above > 2*rowPitch {
				t.Fatalf("%+v is not just above its host %+v", guest, boxes[0])
			}
		}
	}
	if want := 2*machines*guests - 1; len(layout.Edges) != want {
		t.Errorf("%d edges, want %d", len(layout.Edges), want)
	}
}

func TestWineryPositionsAndDisplayNamesAreKept(t *testing.T) {
	service := shop()
	for i, x := range []string{"100", "600", "600", "100", "NaN"} {
		service.Nodes[i].Metadata = map[string]string{"x": x, "y": fmt.Sprint(500 - 100*i), "displayName": "Shown"}
	}
	layout := Arrange(service)
	vm, db, unplaced := layout.Boxes[0], layout.Boxes[2], layout.Boxes[4]
	if db.X-vm.X != 500 || db.Y-vm.Y != -200 || vm.Title != "Shown" {
		t.Errorf("web_vm is %+v and db is %+v", vm, db)
	}
	if unplaced.Y <= vm.Y+vm.Height {
		t.Errorf("a node without a position is at %+v, not beneath the others", unplaced)
	}
	if _, err := json.Marshal(layout); err != nil {
		t.Error(err)
	}
	if tree := string(Tree(service)); !strings.Contains(tree, "Shown [web_vm]") {
		t.Errorf("the tree lacks a name:\n%s", tree)
	}
}

func TestNamesStayText(t *testing.T) {
	const name = "<b>\"&\\]`\x1b\n"
	service := &workflow.Service{Nodes: []workflow.Node{node(name, name), node("a", "A", name+":"+name)}}

	var texts []string
	for decoder := xml.NewDecoder(bytes.NewReader(SVG(service))); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if start, ok := token.(xml.StartElement); err != nil || ok && start.Name.Local == "b" {
			t.Fatalf("the name became markup: %v, %v", token, err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	if !slices.Contains(texts, "<b>\"&\\]`  ") {
		t.Errorf("the SVG's texts are %q", texts)
	}
	for want, got := range map[string][]byte{
		`n0 [label="<b>\"&amp;\\]` + "`  ":        DOT(service),
		`n0["#60;b#62;#34;#38;#92;#93;#96;  <br>`: Mermaid(service),
		"<b>\"&\\]`    (":                         Tree(service),
	} {
		if !bytes.Contains(got, []byte(want)) || bytes.ContainsRune(got, '\x1b') {
			t.Errorf("want %s in\n%s", want, got)
		}
	}
}

func TestLongNamesKeepBothEnds(t *testing.T) {
	box := Arrange(&workflow.Service{Nodes: []workflow.Node{node("first"+strings.Repeat("-", 500)+"last", "A")}}).Boxes[0]
	if !strings.HasPrefix(box.Title, "first") || !strings.HasSuffix(box.Title, "last") || textWidth(box.Title, titleLetter) > box.Width {
		t.Errorf("the title is %q in a box %v wide", box.Title, box.Width)
	}
}

func TestOutputGrowsLinearly(t *testing.T) {
	const nodes, bytesPerNode = 10_000, 2000
	for shape, targets := range map[string]func(i int) []string{
		"star":   func(int) []string { return []string{"host:n0"} },
		"chain":  func(i int) []string { return []string{fmt.Sprintf("host:n%d", i-1)} },
		"ladder": func(i int) []string { return []string{fmt.Sprintf("a:n%d", i-1), fmt.Sprintf("b:n%d", i/2)} },
	} {
		service := &workflow.Service{Nodes: []workflow.Node{node("n0", "Thing")}}
		for i := 1; i < nodes; i++ {
			service.Nodes = append(service.Nodes, node(fmt.Sprintf("n%d", i), "Thing", targets(i)...))
		}
		for _, draw := range []func(*workflow.Service) []byte{SVG, Tree, DOT, Mermaid} {
			if size := len(draw(service)); size > nodes*bytesPerNode {
				t.Errorf("a %s takes %d bytes", shape, size)
			}
		}
	}
}
