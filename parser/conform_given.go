package parser

import (
	"strings"

	"opera/internal/value"
	"opera/parser/yamldoc"
)

// readGiven applies the rules for a scalar from outside the templates.
func (c *conformer) readGiven(e *Expr, primitive Primitive) {
	// A password that happens to hold braces must arrive whole.
	if j, ok := e.Literal.(value.Jinja); ok && c.secretAsGiven() && !j.IsOneExpression() {
		e.Literal = string(j)
	}
	if e.ambiguous {
		c.settleSpelling(e, primitive)
	}
}

// secretAsGiven is sensitive, but for the keys of a map from which no secret is made.
func (c *conformer) secretAsGiven() bool {
	fed := c.definition.feedsSecret
	return c.declaredSecret() || fed[""] || len(c.trail) > 0 && fed[c.trail[0].key]
}

// settleSpelling takes the one reading that the type allows of a scalar that
// YAML 1.1 and 1.2 read differently, and refuses it if the type allows both.
func (c *conformer) settleSpelling(e *Expr, primitive Primitive) {
	node := yamldoc.Node{Kind: yamldoc.KindOf(e.text), Text: e.text}
	older, newer := node.InYAML11(), node.Scalar()
	fits := func(v any) bool {
		kind := PrimitiveOf(v)
		return primitive == Any || kind == primitive && kind != String || kind == Integer && primitive == Float
	}
	switch {
	case !fits(older):
	case !fits(newer):
		e.Literal = older
	case c.sensitive():
		c.fail(e, "means one thing to Ansible and xOpera, and another in YAML 1.2").Hint("put it in quotes")
	default:
		spellings := spelt(older) + " or " + spelt(newer)
		if primitive == Any && PrimitiveOf(older) != String && PrimitiveOf(newer) != String {
			spellings += ", or " + spelt(node.Text) + " for a string"
		}
		c.fail(e, "is written %s, which is %s to Ansible and xOpera but %s in YAML 1.2", node.Text, spelt(older), spelt(newer)).Hint("write %s", spellings)
	}
}

// spelt writes a scalar so that both versions of YAML read it alike.
func spelt(v any) string {
	text := value.Format(v)
	if _, isFloat := v.(float64); isFloat && !strings.Contains(text, ".") {
		return strings.Replace(text, "e", ".0e", 1)
	}
	return text
}
