package workflow

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"opera/internal/value"
	"opera/parser/csar"
	"opera/parser/yamldoc"
	"opera/state"
	"opera/workflow/world"
)

// Info is xOpera's description of a deployment or CSAR, in its order of keys.
type Info struct {
	ServiceTemplate  *string        `json:"service_template"`
	ContentRoot      *string        `json:"content_root"`
	Inputs           map[string]any `json:"inputs"`
	Status           *string        `json:"status"`
	CSARMetadata     any            `json:"csar_metadata"`
	TemplateMetadata any            `json:"service_template_metadata"`
	CSARValid        *bool          `json:"csar_valid"`
}

// Info describes the CSAR at path, if one is named, and then what is deployed.
func (d *Deployment) Info(ctx context.Context, path string) (*Info, error) {
	info := &Info{}
	if path != "" {
		info.describeCSAR(path)
	}
	return info, d.view(ctx, func(r *state.Reader, deployment *state.Deployment) error {
		revision, err := r.Revision(deployment.Attempted)
		if revision == nil {
			return err
		}
		var read reading
		if err := json.Unmarshal(revision.Reading, &read); err != nil {
			return err
		}
		info.ServiceTemplate, info.Status = &deployment.Source, new(string(deployment.Status))
		// A template reaches a daemon as a CSAR, under its own name.
		if read.Kind != csar.Template && deployment.Source != read.Entry {
			info.ServiceTemplate = new(filepath.Join(deployment.Source, read.Entry))
			info.ContentRoot, info.CSARValid = &deployment.Source, new(true)
			info.CSARMetadata, info.TemplateMetadata = csarMetadata(read.Meta), nil
			if read.TemplateMetadata != nil {
				info.TemplateMetadata = read.TemplateMetadata
			}
		}
		inputs, err := storedInputs(revision)
		w := world.New(nil)
		w.LearnInputs(inputs)
		info.Inputs = map[string]any{}
		for _, input := range inputs {
			if input.Given {
				info.Inputs[input.Name] = w.Secrets.Value(input.Name, input.Value.Secret, value.Plain(constant(input.Value)))
			}
		}
		return err
	})
}

func (info *Info) describeCSAR(path string) {
	source, err := csar.Open(path, csar.Options{Offline: true})
	if info.CSARValid = new(err == nil); err != nil {
		return
	}
	defer source.Close()
	info.ContentRoot, info.ServiceTemplate, info.CSARMetadata = &path, &source.Entry, csarMetadata(source.Meta)
	entry, err := source.Open(source.Entry)
	if err != nil {
		return
	}
	defer entry.Close()
	root, _ := yamldoc.Read(source.Entry, entry)
	metadata := metadataOf(func(key string) string {
		if text := root.Get("metadata").Get(key); text != nil {
			return text.Text
		}
		return ""
	})
	if metadata != nil {
		info.TemplateMetadata = metadata
	}
}

// templateMetadata is xOpera's service_template_metadata.
type templateMetadata struct {
	Name    *string `json:"template_name"`
	Author  *string `json:"template_author"`
	Version *string `json:"template_version"`
}

// metadataOf returns nil unless there are both a name and a version.
func metadataOf(get func(key string) string) *templateMetadata {
	metadata := &templateMetadata{orNull(get("template_name")), orNull(get("template_author")), orNull(get("template_version"))}
	if metadata.Name == nil || metadata.Version == nil {
		return nil
	}
	return metadata
}

// csarMetadata is xOpera's csar_metadata, whose keys depend on the CSAR's version.
func csarMetadata(meta *csar.Meta) any {
	if meta == nil {
		return nil
	}
	fields := object{{"Name", orNull(meta.Name)}, {"Content-Type", orNull(meta.ContentType)}}
	if meta.CSARVersion != "2.0" {
		fields = append(fields, field{"TOSCA-Meta-File-Version", orNull(meta.FileVersion)})
	}
	fields = append(fields, object{
		{"CSAR-Version", orNull(meta.CSARVersion)}, {"Created-By", orNull(meta.CreatedBy)}, {"Entry-Definitions", orNull(meta.EntryDefinitions)},
	}...)
	if meta.CSARVersion == "2.0" {
		fields = append(fields, field{"Other-Definitions", orNull(strings.Join(meta.OtherDefinitions, " "))})
	}
	return fields
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
