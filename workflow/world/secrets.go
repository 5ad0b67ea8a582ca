package world

import (
	"opera/state"
	"opera/topology"
)

// LearnInputs takes note of the secrets among inputs.
func (w *World) LearnInputs(inputs []topology.Input) {
	for _, input := range inputs {
		w.learnExpr(input.Name, input.Value)
	}
}

// MarkSecretInputs marks the inputs whose values the nodes hold as secrets, such
// as one named pw that fills a password. They are shown without the nodes.
func (w *World) MarkSecretInputs(graph *topology.Graph) {
	if len(graph.Inputs) == 0 {
		return
	}
	for _, node := range graph.Nodes {
		w.learnNode(node)
	}
	for i := range graph.Inputs {
		input := &graph.Inputs[i].Value
		input.Secret = input.Secret || w.Secrets.Knows(input.Value)
	}
}

// LearnAll takes note of every secret that is deployed. A playbook may print
// any of them, whichever node it belongs to.
func (w *World) LearnAll() {
	for id := range w.records {
		w.learnResults(w.Deployed(id), w.records[id])
	}
}

func (w *World) learnNode(node *topology.Node) {
	w.learnEntity(&node.Entity)
	for _, relationship := range node.Relationships {
		w.learnEntity(&relationship.Entity)
	}
}

func (w *World) learn(spec *Spec) {
	w.learnNode(spec.Node)
	if record := w.records[spec.ID]; record != nil {
		w.learnResults(spec, record)
	}
}

func (w *World) learnEntity(entity *topology.Entity) {
	for name, expr := range entity.Properties {
		w.learnExpr(name, expr)
	}
	for name, expr := range entity.Attributes {
		w.learnExpr(name, expr)
	}
	for _, operation := range entity.Operations {
		for name, expr := range operation.Inputs {
			w.learnExpr(name, expr)
		}
	}
}

func (w *World) learnExpr(name string, expr topology.Expr) {
	if expr.Value != nil {
		w.Secrets.Learn(name, expr.Secret, expr.Value)
	}
	for _, argument := range expr.Args {
		w.learnExpr("", argument)
	}
}

func (w *World) learnResults(spec *Spec, record *state.Node) {
	for entity, results := range record.Results {
		for name, result := range results {
			var shape topology.Shape
			if part := spec.Part(entity); part != nil {
				shape = part.Shapes[name]
			}
			w.learnShaped(name, shape, w.decode(result.Value))
		}
	}
}

// learnShaped reports whether v holds a secret that was not known.
func (w *World) learnShaped(name string, shape topology.Shape, v any) bool {
	learnt := w.Secrets.Learn(name, shape.Secret, v)
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			learnt = shape.Entry != nil && w.learnShaped("", *shape.Entry, item) || learnt
		}
	case map[string]any:
		for key, item := range v {
			if field, declared := shape.Fields[key]; declared {
				learnt = w.learnShaped("", field, item) || learnt
			} else if shape.Entry != nil {
				learnt = w.learnShaped("", *shape.Entry, item) || learnt
			}
		}
	}
	return learnt
}
