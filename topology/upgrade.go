package topology

import (
	"encoding/json"
	"strings"

	"opera/internal/addr"
	"opera/internal/value"
)

// In state format 1 the marks were the other way round: a bare string could be
// Jinja, and text was an object with this key.
const formerTextTag = "$text"

// FormerIDs gives the address for an entity's ID in state format 1, which was text.
type FormerIDs func(id string) addr.Entity

// UpgradeExpr rewrites an expression or a value of state format 1.
func UpgradeExpr(stored json.RawMessage, ids FormerIDs) (json.RawMessage, error) {
	tree, err := value.FromJSON(stored)
	return appendExpr(nil, ids.expr(tree).settled()), err
}

// UpgradeDocument rewrites the expressions and IDs in a Node, Input, Output, Workflow
// or Trigger of state format 1, or in any lists and fields that hold those.
func UpgradeDocument(stored json.RawMessage, ids FormerIDs) (json.RawMessage, error) {
	tree, err := value.FromJSON(stored)
	if err != nil {
		return nil, err
	}
	ids.upgradeWithin(tree)
	return json.Marshal(tree)
}

func (ids FormerIDs) upgradeWithin(tree any) {
	items, _ := tree.([]any)
	for _, item := range items {
		ids.upgradeWithin(item)
	}
	fields, _ := tree.(map[string]any)
	isGiven, given := fields["given"] == true, fields["value"]
	for key, field := range fields {
		named, isNamed := field.(map[string]any)
		id, isText := field.(string)
		switch {
		case isText && (key == "id" || key == "entity"):
			fields[key] = ids(id)
		case key == "value" || key == "holds":
			fields[key] = ids.expr(field).settled()
		case isNamed && (key == "properties" || key == "attributes" || key == "inputs"):
			for name, e := range named {
				named[name] = ids.expr(e).settled()
			}
		case key != "shape" && key != "shapes" && key != "metadata":
			ids.upgradeWithin(field)
		}
	}
	if isGiven {
		// The defaults of its type can no longer be told from what was given.
		fields["as_given"] = ids.expr(given)
	}
}

func (ids FormerIDs) expr(tree any) Expr { return reviveExpr(ids.swapMarks(tree)) }

// swapMarks returns a copy of decoded JSON with today's marks and addresses.
func (ids FormerIDs) swapMarks(tree any) any {
	switch tree := tree.(type) {
	case string:
		return value.Jinja(tree)
	case []any:
		items := make([]any, len(tree))
		for i, item := range tree {
			items[i] = ids.swapMarks(item)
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
			case key == refTag && len(parts) == 2:
				id, _ := parts[0].(string)
				swapped[key] = []any{ids(id), parts[1]}
			case key == callTag && len(parts) > 0:
				swapped[key] = append([]any{parts[0]}, ids.swapMarks(parts[1:]).([]any)...)
			case key == secretTag || !strings.HasPrefix(key, "$") || strings.HasPrefix(key, "$$"):
				swapped[key] = ids.swapMarks(entry)
			default:
				swapped[key] = entry
			}
		}
		return swapped
	}
	return tree
}
