package topology

import (
	"encoding/json"
	"strings"

	"opera/internal/value"
)

// In state format 1 the marks were the other way round: a bare string could be
// Jinja, and text was an object with this key.
const formerTextTag = "$text"

// UpgradeExpr rewrites an expression or a value of state format 1.
func UpgradeExpr(stored json.RawMessage) (json.RawMessage, error) {
	tree, err := value.FromJSON(stored)
	return appendExpr(nil, formerExpr(tree).settled()), err
}

// UpgradeDocument rewrites the expressions in a Node, Input, Output, Workflow or
// Trigger of state format 1, or in any lists and fields that hold those.
func UpgradeDocument(stored json.RawMessage) (json.RawMessage, error) {
	tree, err := value.FromJSON(stored)
	if err != nil {
		return nil, err
	}
	upgradeWithin(tree)
	return json.Marshal(tree)
}

func upgradeWithin(tree any) {
	items, _ := tree.([]any)
	for _, item := range items {
		upgradeWithin(item)
	}
	fields, _ := tree.(map[string]any)
	isGiven, given := fields["given"] == true, fields["value"]
	for key, field := range fields {
		named, isNamed := field.(map[string]any)
		switch {
		case key == "value" || key == "holds":
			fields[key] = formerExpr(field).settled()
		case isNamed && (key == "properties" || key == "attributes" || key == "inputs"):
			for name, e := range named {
				named[name] = formerExpr(e).settled()
			}
		case key != "shape" && key != "shapes" && key != "metadata":
			upgradeWithin(field)
		}
	}
	if isGiven {
		// The defaults of its type can no longer be told from what was given.
		fields["as_given"] = formerExpr(given)
	}
}

func formerExpr(tree any) Expr { return reviveExpr(swapMarks(tree)) }

// swapMarks returns a copy of decoded JSON with today's marks.
func swapMarks(tree any) any {
	switch tree := tree.(type) {
	case string:
		return value.Jinja(tree)
	case []any:
		items := make([]any, len(tree))
		for i, item := range tree {
			items[i] = swapMarks(item)
		}
		return items
	case map[string]any:
		if text, ok := tree[formerTextTag]; ok {
			return text
		}
		swapped := make(map[string]any, len(tree))
		for key, entry := range tree {
			parts, _ := entry.([]any)
			switch {
			case key == callTag && len(parts) > 0:
				swapped[key] = append([]any{parts[0]}, swapMarks(parts[1:]).([]any)...)
			case key == secretTag || !strings.HasPrefix(key, "$") || strings.HasPrefix(key, "$$"):
				swapped[key] = swapMarks(entry)
			default:
				swapped[key] = entry
			}
		}
		return swapped
	}
	return tree
}
