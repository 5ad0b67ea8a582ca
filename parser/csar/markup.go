package csar

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"opera/internal/diag"
)

// ErrXML is wrapped by the error of a source in the XML edition of TOSCA.
var ErrXML = errors.New("is TOSCA 1.0 XML")

// rootElement finds the name of a document's type or first element, without its prefix.
var rootElement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)\A(?:\s|<\?[^>]*>|<!--(?:[^-]|-[^-]|--+[^->])*--+>)*<(?:!doctype\s+)?(?:[\w.-]+:)?([\w.-]+)[\s/>]`)
})

var webElements = []string{"html", "head", "body", "meta", "title", "script", "h1", "div", "p", "a"}

// markupRoot returns the root of an XML or HTML text, or "" for any other.
func markupRoot(text string) string {
	if found := rootElement().FindStringSubmatch(text); found != nil {
		return found[1]
	}
	return ""
}

func isTOSCAXML(text string) bool { return markupRoot(text) == "Definitions" }

// hasXMLDefinitions looks where the XML edition keeps its files.
func (s *Source) hasXMLDefinitions() bool {
	entries, _ := s.List("Definitions")
	return slices.ContainsFunc(entries, func(entry Entry) bool {
		text, _ := s.readText(entry.Location, sniffBytes)
		return isTOSCAXML(text)
	})
}

// refuseMarkup refuses an entry in XML or HTML, such as the sign-in page that a server sends in place of a file.
func (s *Source) refuseMarkup() error {
	text, err := s.readText(s.Entry, sniffBytes)
	switch root, name := markupRoot(text), s.Display(s.Entry); {
	case root == "":
		return err
	case isTOSCAXML(text) && s.Kind == Template:
		return xmlError(name)
	case isTOSCAXML(text):
		return xmlError(s.Root)
	case slices.Contains(webElements, strings.ToLower(root)):
		return diag.Errorf(diag.Invalid, "%s is a web page, and not a service", name).
			Advise("Use the address of the file itself, with any login that it needs, and not of a page that shows it.")
	default:
		return diag.Errorf(diag.Invalid, "%s is an XML document of the kind <%.40s>, and not a service", name, root)
	}
}

func xmlError(name string) error {
	return diag.Errorf(diag.Invalid, "%s %w", name, ErrXML).With(diag.Convert.Named(name))
}
