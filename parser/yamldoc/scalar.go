package yamldoc

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"opera/internal/value"
)

var (
	intPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+)$`)
	})
	floatPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
	})
)

// maxNumberLength spares the patterns a text too long to be meant as a number.
const maxNumberLength = 1000

func scalarKind(from *yaml.Node) (kind Kind, quoted bool) {
	if from.Style == 0 {
		return KindOf(from.Value), false
	}
	switch kind = KindOf(from.Value); {
	case from.Tag == "!!float" && kind == Int:
		return Float, false
	case from.Tag == "!!float", from.Tag == "!!int", from.Tag == "!!bool", from.Tag == "!!null":
		return kind, false
	}
	return String, true
}

// KindOf returns the kind that YAML 1.2 gives to text written without quotes.
// The library's own answer follows YAML 1.1 in part.
func KindOf(text string) Kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool
	}
	switch {
	case strings.IndexByte("0123456789+-.", text[0]) < 0 || len(text) > maxNumberLength:
		return String
	case strings.Trim(text, "0123456789") == "" || intPattern().MatchString(text):
		return Int
	case floatPattern().MatchString(text):
		return Float
	}
	return String
}

// Bool returns the value of a Bool node.
func (n *Node) Bool() bool {
	return strings.EqualFold(n.Text, "true")
}

// Int returns the value of an Int node; ok is false if it needs over 64 bits.
func (n *Node) Int() (whole int64, ok bool) {
	whole, err := strconv.ParseInt(n.Text, n.base(), 64)
	return whole, err == nil
}

// Whole returns the value of an Int node, as an int64 or a value.BigInt.
func (n *Node) Whole() any {
	whole, _ := value.ParseInteger(n.Text, n.base())
	return whole
}

func (n *Node) base() int {
	if strings.ContainsAny(n.Text, "ox") {
		return 0
	}
	return 10
}

// Float returns the value of a Float or Int node.
func (n *Node) Float() float64 {
	if whole, ok := n.Int(); ok {
		return float64(whole)
	}
	switch strings.ToLower(n.Text) {
	case ".inf", "+.inf":
		return math.Inf(1)
	case "-.inf":
		return math.Inf(-1)
	case ".nan":
		return math.NaN()
	}
	f, _ := strconv.ParseFloat(n.Text, 64) // out of range gives an infinity
	return f
}
