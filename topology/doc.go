// Package topology turns a parsed service into a graph of instances. It does
// no I/O. Build goes through these phases, a file or two each:
//
//  1. bind the inputs;
//  2. make the instances of each node template;
//  3. fulfil their requirements, choosing targets where the template does not;
//  4. replace each abstract node by the service that substitutes it, which goes
//     through the same phases in a scope of its own;
//  5. fold functions into constants, or into expressions over attributes;
//  6. write out nodes, outputs, workflows and triggers, and order the nodes.
//
// The Graph refers to nothing of the parser's, so that a Node can be stored and
// its operations run after the source has gone.
package topology
