package xmlconvert

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// yamlName maps the operations that an orchestrator runs by itself to Standard and Configure.
func (t *entityType) yamlName(s slot) (interfaceName, name string) {
	plain := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(s.name))
	switch {
	case t.kind == relationshipKind && configureName(plain, s.list == "TargetInterfaces") != "":
		return configure, configureName(plain, s.list == "TargetInterfaces")
	case t.kind == nodeKind && connectionName(plain) != "":
		return connections, connectionName(plain)
	case t.kind == nodeKind && standardName(plain) != "" && t.isLifecycle(s.interfaceName):
		return standard, standardName(plain)
	}
	return customInterface(s), s.name
}

func standardName(plain string) string {
	switch plain {
	case "install", "create", "deploy":
		return "create"
	case "uninstall", "delete", "undeploy", "terminate":
		return "delete"
	case "configure", "start", "stop":
		return plain
	}
	return ""
}

// connectionName is the start of a Configure operation's name; the end depends on the side that it runs on.
func connectionName(plain string) string {
	switch plain {
	case "connectto", "connectsto", "connect":
		return "add"
	case "disconnectfrom", "disconnect":
		return "remove"
	}
	return ""
}

func configureName(plain string, onTarget bool) string {
	own, other := "source", "target"
	if onTarget {
		own, other = other, own
	}
	switch cmp.Or(standardName(plain), connectionName(plain)) {
	case "create":
		return "pre_configure_" + own
	case "configure":
		return "post_configure_" + own
	case "start", "add":
		return "add_" + other
	case "delete", "remove":
		return "remove_" + other
	}
	for _, name := range []string{
		"pre_configure_source", "pre_configure_target", "post_configure_source", "post_configure_target",
		"add_source", "add_target", "remove_source", "remove_target", "target_changed",
	} {
		if plain == strings.ReplaceAll(name, "_", "") {
			return name
		}
	}
	return ""
}

// isLifecycle tells the lifecycle from an interface that merely has, say, a start of its own.
func (t *entityType) isLifecycle(interfaceName string) bool {
	lower := strings.ToLower(interfaceName)
	return lower == "" || strings.Contains(lower, "lifecycle") || strings.HasSuffix(lower, "standard") ||
		slices.ContainsFunc(declarations(t.lineage...), func(declaration *element) bool {
			s := slotOf(declaration)
			return s.interfaceName == interfaceName && s.name == "install"
		})
}

func customInterface(s slot) string {
	name := strings.ReplaceAll(path.Base(cmp.Or(s.interfaceName, "operations")), ":", "_")
	if name == standard || name == configure || name == connections {
		return "xml_" + name
	}
	return name
}
