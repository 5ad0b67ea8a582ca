package yamldoc

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"opera/internal/value"
)

// The numbers of YAML 1.1, as PyYAML has them.
var (
	olderInt = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	})
	olderFloat = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*)$`)
	})
)

// Scalar returns the value of a node that is no list or map.
func (n *Node) Scalar() any {
	switch n.Kind {
	case Bool:
		return n.Bool()
	case Int:
		return n.Whole()
	case Float:
		return n.Float()
	case String:
		return n.Text
	}
	return nil
}

// InYAML11 is Scalar as Ansible and xOpera would read the node.
func (n *Node) InYAML11() any {
	if n.Explicit || n.Kind == Null || n.Kind == Bool || len(n.Text) > maxNumberLength {
		return n.Scalar()
	}
	switch n.Text {
	case "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "no", "No", "NO", "off", "Off", "OFF":
		return false
	}
	digits := strings.ReplaceAll(n.Text, "_", "")
	switch isInt := olderInt().MatchString(n.Text); {
	case isInt && !strings.Contains(digits, ":"):
		if whole, ok := value.ParseInteger(digits, 0); ok {
			return whole
		}
	case isInt:
		if f := inBase60(digits); math.Abs(f) < 1<<53 {
			return int64(f)
		}
	case olderFloat().MatchString(n.Text):
		return inBase60(digits)
	case n.Kind == Float && strings.ContainsAny(n.Text, "nN"): // .inf and .nan
		return n.Float()
	}
	return n.Text
}

func inBase60(digits string) (f float64) {
	unsigned, negative := strings.CutPrefix(digits, "-")
	for place := range strings.SplitSeq(unsigned, ":") {
		part, _ := strconv.ParseFloat(place, 64)
		f = 60*f + part
	}
	if negative {
		return -f
	}
	return f
}
