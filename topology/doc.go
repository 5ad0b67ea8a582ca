// Package topology turns a parsed service into a graph of instances. It does
// no I/O. Build goes through these phases, whose files have their names:
//
//  1. instances: make those of each node template;
//  2. requirements: fulfil them, and choose a target where none is named;
//  3. substitute: replace each abstract node by a service, which goes through
//     the same phases in a scope of its own;
//  4. emit: write out nodes, outputs, workflows and triggers;
//  5. order: have each node wait for those that it requires or reads.
//
// Any phase may need a value. The fold files work it out on demand, from the
// inputs, as a constant or as an Expr over attributes.
//
// The Graph holds none of the parser's model, so that a Node can be stored and
// its operations run after the source has gone.
package topology
