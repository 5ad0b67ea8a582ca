package xmlconvert

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on all the XML that one conversion reads.
const (
	maxBytes    = 128 << 20
	maxElements = 1_000_000
	maxDepth    = 100
)

var errLimit = errors.New("passes the limit")

// An element is XML that remembers which of its parts were read. A nil element
// is an empty one. Names are matched without their namespaces.
type element struct {
	name       string
	attributes []attribute
	text       []byte
	children   []*element
	parent     *element
	file       string
	line       int
	read       bool
}

type attribute struct {
	xml.Attr
	read bool
}

// A qname is a name with its namespace.
type qname struct{ space, name string }

// A budget counts what has been read against the limits.
type budget struct{ bytes, elements int64 }

func readXML(location string, r io.Reader, spent *budget) (*element, error) {
	limited := &io.LimitedReader{R: r, N: maxBytes - spent.bytes}
	decoder := xml.NewDecoder(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = decodeCharset
	root, err := readElements(location, decoder, spent)
	if spent.bytes = maxBytes - limited.N; limited.N == 0 {
		return nil, fmt.Errorf("%w of %d MiB of XML", errLimit, maxBytes>>20)
	}
	return root, err
}

func decodeCharset(charset string, r io.Reader) (io.Reader, error) {
	switch strings.ToLower(charset) {
	case "utf-16": // The byte order mark has seen to it.
		return r, nil
	case "us-ascii", "iso-8859-1", "windows-1252":
		return charmap.Windows1252.NewDecoder().Reader(r), nil
	}
	return nil, errors.New("save the file as UTF-8")
}

func readElements(location string, decoder *xml.Decoder, spent *budget) (*element, error) {
	var current *element
	for depth := 0; ; {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("holds no XML")
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			if spent.elements += int64(1 + len(token.Attr)/4); depth > maxDepth || spent.elements > maxElements {
				return nil, fmt.Errorf("%w of %d elements or %d levels of nesting", errLimit, maxElements, maxDepth)
			}
			current = current.add(token, location, line)
		case xml.EndElement:
			if depth--; depth == 0 {
				return current, nil
			}
			current = current.parent
		case xml.CharData:
			if current != nil {
				current.text = append(current.text, token...)
			}
		}
	}
}

func (e *element) add(start xml.StartElement, location string, line int) *element {
	child := &element{name: start.Name.Local, parent: e, file: location, line: line}
	for _, attr := range start.Attr {
		child.attributes = append(child.attributes, attribute{Attr: attr})
	}
	if e != nil {
		e.children = append(e.children, child)
	}
	return child
}

// all reads the elements at a path below e. "*" matches any name.
func (e *element) all(path ...string) []*element {
	if e == nil {
		return nil
	}
	if len(path) == 0 {
		return []*element{e}
	}
	var found []*element
	for _, child := range e.children {
		if path[0] == "*" || child.name == path[0] {
			child.read = true
			found = append(found, child.all(path[1:]...)...)
		}
	}
	return found
}

// child reads the first child of that name.
func (e *element) child(name string) *element {
	if e == nil {
		return nil
	}
	for _, child := range e.children {
		if child.name == name {
			child.read = true
			return child
		}
	}
	return nil
}

// attr reads an attribute.
func (e *element) attr(name string) string {
	if e == nil {
		return ""
	}
	for i := range e.attributes {
		if a := &e.attributes[i]; a.Name.Local == name && a.Name.Space != "xmlns" {
			a.read = true
			return a.Value
		}
	}
	return ""
}

// ref reads an attribute that holds a prefixed name.
func (e *element) ref(name string) qname {
	value := strings.TrimSpace(e.attr(name))
	prefix, local, found := strings.Cut(value, ":")
	if !found {
		return qname{name: value}
	}
	for ; e != nil; e = e.parent {
		for _, a := range e.attributes {
			if a.Name.Space == "xmlns" && a.Name.Local == prefix {
				return qname{a.Value, local}
			}
		}
	}
	return qname{name: local}
}

func (e *element) content() string {
	if e == nil {
		return ""
	}
	return strings.TrimSpace(string(e.text))
}

// skip marks all of e as read, for what a note of its own covers.
func (e *element) skip() {
	if e == nil {
		return
	}
	e.read = true
	for i := range e.attributes {
		e.attributes[i].read = true
	}
	for _, child := range e.children {
		child.skip()
	}
}

func (e *element) isEmpty() bool {
	return e.content() == "" &&
		!slices.ContainsFunc(e.attributes, func(a attribute) bool { return !a.isSyntax() }) &&
		!slices.ContainsFunc(e.children, func(child *element) bool { return !child.isEmpty() })
}

func (e *element) unreadAttributes() []string {
	var unread []string
	for _, a := range e.attributes {
		if !a.read && !a.isSyntax() && a.Value != "" && a.Name.Local != "name" && a.Name.Local != "id" {
			unread = append(unread, fmt.Sprintf("%s=%q", a.Name.Local, a.Value))
		}
	}
	return unread
}

// isSyntax reports whether an attribute serves XML and says nothing about the service.
func (a attribute) isSyntax() bool {
	return a.Name.Space == "xmlns" || a.Name.Local == "xmlns" || a.Name.Local == "targetNamespace" ||
		a.Name.Space == "http://www.w3.org/2001/XMLSchema-instance"
}

// String names the element for a note, as in `NodeType "Tomcat"`.
func (e *element) String() string {
	if name := cmp.Or(e.attr("id"), e.attr("name")); name != "" {
		return fmt.Sprintf("%s %q", e.name, name)
	}
	return e.name
}
