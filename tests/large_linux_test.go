package tests

import (
	"os"
	"syscall"
	"testing"
)

func TestALargeArtifactIsStreamed(t *testing.T) {
	t.Parallel()
	const mostMemory = 150 << 20
	size := int64(200 << 20)
	if os.Getenv("OPERA_TEST_FULL") != "" {
		size = 2200 << 20
	}
	w := newWorkspace(t)
	w.write("source/service.yaml", `tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  node_templates:
    disk:
      type: tosca.nodes.Root
      artifacts:
        image: { type: tosca.artifacts.File, file: image.bin, deploy_path: `+w.path("delivered.bin")+` }
`)
	w.write("source/image.bin", "a header, and then zeros")
	check(t, os.Truncate(w.path("source/image.bin"), size))
	for _, args := range [][]string{{"package", "source", "--output", "large.zip"}, {"deploy", "large.zip"}, {"state", "export", "large.state"}} {
		cmd := w.command(args...)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", args[0], err, output)
		}
		if peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10; peak > mostMemory {
			t.Errorf("%s took %d MiB", args[0], peak>>20)
		}
	}
	w.shell("cmp source/image.bin delivered.bin")
}
