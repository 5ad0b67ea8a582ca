package xopera

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"opera/internal/value"
	"opera/parser/csar"
	"opera/parser/yamldoc"
	"opera/state"
	"opera/workflow/record"
	"opera/workflow/source"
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

// Describe describes the CSAR at path, if one is named, and then what is deployed.
func Describe(store *state.Store, path string) (*Info, error) {
	info := &Info{}
	if path != "" {
		info.describeCSAR(path)
	}
	return info, store.View(func(r *state.Reader) error {
		deployment, err := r.Deployment()
		if deployment == nil {
			return err
		}
		revision, err := r.Revision(deployment.Attempted)
		if revision == nil {
			return err
		}
		return info.describeDeployment(deployment, revision)
	})
}

func (info *Info) describeDeployment(deployment *state.Deployment, revision *state.Revision) error {
	var read source.Reading
	if err := json.Unmarshal(revision.Reading, &read); err != nil {
		return err
	}
	if deployment.Sourced != 0 && deployment.Sourced != revision.Number {
		deployment.Source = revision.Source // A rollback may have left the one that was read last.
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
	records := record.New(nil)
	info.Inputs = map[string]any{}
	for _, input := range records.InputsOf(revision) {
		if input.Given {
			info.Inputs[input.Name] = records.Secrets.Value(input.Name, input.Value.Secret, value.Plain(record.Constant(input.Value)))
		}
	}
	return records.Err()
}

func (info *Info) describeCSAR(path string) {
	opened, err := csar.Open(path, csar.Options{Offline: true})
	if info.CSARValid = new(err == nil); err != nil {
		return
	}
	defer opened.Close()
	info.ContentRoot, info.ServiceTemplate, info.CSARMetadata = &path, &opened.Entry, csarMetadata(opened.Meta)
	entry, err := opened.Open(opened.Entry)
	if err != nil {
		return
	}
	defer entry.Close()
	root, _ := yamldoc.Read(opened.Entry, entry)
	metadata := source.MetadataOf(func(key string) string {
		if text := root.Get("metadata").Get(key); text != nil {
			return text.Text
		}
		return ""
	})
	if metadata != nil {
		info.TemplateMetadata = metadata
	}
}

// csarMetadata is xOpera's csar_metadata, whose keys depend on the CSAR's version.
func csarMetadata(meta *csar.Meta) any {
	if meta == nil {
		return nil
	}
	fields := object{{"Name", source.OrNull(meta.Name)}, {"Content-Type", source.OrNull(meta.ContentType)}}
	if meta.CSARVersion != "2.0" {
		fields = append(fields, field{"TOSCA-Meta-File-Version", source.OrNull(meta.FileVersion)})
	}
	fields = append(fields, object{
		{"CSAR-Version", source.OrNull(meta.CSARVersion)}, {"Created-By", source.OrNull(meta.CreatedBy)}, {"Entry-Definitions", source.OrNull(meta.EntryDefinitions)},
	}...)
	if meta.CSARVersion == "2.0" {
		fields = append(fields, field{"Other-Definitions", source.OrNull(strings.Join(meta.OtherDefinitions, " "))})
	}
	return fields
}
