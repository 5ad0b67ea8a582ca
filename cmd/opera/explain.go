package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"opera/daemon/client"
	"opera/explain"
	"opera/internal/diag"
	"opera/parser/csar"
)

func (a *app) explainCommand() *cobra.Command {
	f := &serviceFlags{}
	cmd := &cobra.Command{
		Use:   "explain [WORD] [SERVICE]",
		Short: "Explain a TOSCA word, a type or a node in plain words",
		Long: `Explain WORD, which may be:

  a concept  such as capability, with a tiny example
  a type     with all that it inherits: the standard's, opera's or the service's own
  a node     what it needs, who provides that, and what runs where, in what order

It also knows the service's inputs, and the properties and attributes of the built-in types.
Nodes and types are looked for in SERVICE, or else in the deployment, or else in this
folder. Without WORD, it lists the concepts and opera's built-in types.`,
		Example: `  opera explain capability
  opera explain Compute
  opera explain app service.yaml`,
		ValidArgsFunction: a.completeWords,
		RunE: func(cmd *cobra.Command, words []string) error {
			if len(words) == 0 {
				a.Out.Text(explain.Index())
				return nil
			}
			if pages := explainConcepts(words); len(pages) > 1 {
				a.Out.Text(strings.Join(pages, "\n"))
				return nil
			}
			var service []string
			if last := len(words) - 1; last > 0 && explain.Concept(strings.Join(words, " ")) == "" {
				words, service = words[:last], words[last:]
			}
			return a.explain(cmd.Context(), f, strings.Join(words, " "), service)
		},
	}
	f.addServiceFlags(cmd)
	a.addTargetFlags(cmd)
	return cmd
}

// explainConcepts explains each of several concepts, as in "explain property attribute".
// It returns nothing if the words are one concept, or a word and a service.
func explainConcepts(words []string) (pages []string) {
	if _, err := os.Stat(words[len(words)-1]); err == nil || explain.Concept(strings.Join(words, " ")) != "" {
		return nil
	}
	for _, word := range words {
		pages = append(pages, explain.Concept(word))
	}
	if slices.Contains(pages, "") {
		return nil
	}
	return pages
}

// explain prints every meaning of a word, since a node may well be called "host".
func (a *app) explain(ctx context.Context, f *serviceFlags, word string, service []string) error {
	concept := explain.Concept(word)
	if concept != "" {
		f.Source.Offline = true // looking a word up is no reason to use the network
	}
	s, err := a.findSubject(ctx, f, service)
	if err != nil {
		return err
	}
	pages, nodeNames, serviceErr := explainParts(ctx, s, word)
	if concept != "" {
		pages = append(pages, concept)
	}
	if member := explain.Member(word); member != "" {
		pages = append(pages, member)
	}
	types, err := lookUpType(ctx, s, word)
	if err != nil && len(pages) == 0 {
		return err
	}
	if types.Exact || types.Text != "" && len(pages) == 0 {
		pages = append(pages, types.Text)
	}
	if len(pages) > 0 {
		a.Out.Text(strings.Join(pages, "\n"))
		return nil
	}
	if serviceErr != nil && holdsService(s.source.Path) {
		return serviceErr
	}
	unknown := diag.Errorf(diag.NotFound, "%q is no concept, type or node that opera knows", word)
	if closest := diag.Closest(word, slices.Values(slices.Concat(nodeNames, explain.Words(), explain.Members(), types.Names))); closest != "" {
		return unknown.Advise("Did you mean %q?", closest)
	}
	return unknown.Advise("`opera explain` lists the concepts.")
}

func lookUpType(ctx context.Context, s *subject, word string) (explain.TypeAnswer, error) {
	if remote, ok := s.deployment.(*client.Deployment); ok {
		return remote.ExplainType(ctx, word)
	}
	return explain.LookUpType(explain.ReadTypes(s.source), word), nil
}

func holdsService(path string) bool {
	source, err := csar.Open(path, csar.Options{})
	if err == nil {
		_ = source.Close() // it was only read
	}
	return !errors.Is(err, csar.ErrNoEntry)
}

// explainParts explains the input and the first instance that word names, and returns the names of all nodes.
func explainParts(ctx context.Context, s *subject, word string) (pages, names []string, err error) {
	service, err := s.describe(ctx, "")
	if err != nil {
		return nil, nil, err
	}
	if input := explain.Input(word, service); input != "" {
		pages = append(pages, input)
	}
	var instances []string
	for _, node := range service.Nodes {
		names = append(names, node.Name)
		if node.Template == word || node.ID == word {
			instances = append(instances, node.ID)
		}
	}
	if len(instances) == 0 {
		return pages, names, nil
	}
	detailed, err := s.describe(ctx, instances[0])
	if err != nil {
		return nil, names, err
	}
	if len(instances) > 1 {
		pages = append(pages, fmt.Sprintf("%s has %d instances. This is the first.\n", word, len(instances)))
	}
	return append(pages, explain.Node(detailed.Nodes[0], service)), names, nil
}

func (a *app) completeWords(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	words, directive := a.completeNodes(cmd, args, typed)
	for _, concept := range explain.Concepts() {
		words = append(words, strings.ReplaceAll(concept, " ", "_"))
	}
	return words, directive
}
