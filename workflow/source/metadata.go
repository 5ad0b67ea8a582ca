package source

// TemplateMetadata is xOpera's service_template_metadata.
type TemplateMetadata struct {
	Name    *string `json:"template_name"`
	Author  *string `json:"template_author"`
	Version *string `json:"template_version"`
}

// MetadataOf returns nil unless there are both a name and a version.
func MetadataOf(get func(key string) string) *TemplateMetadata {
	metadata := &TemplateMetadata{OrNull(get("template_name")), OrNull(get("template_author")), OrNull(get("template_version"))}
	if metadata.Name == nil || metadata.Version == nil {
		return nil
	}
	return metadata
}

// OrNull returns nil for an empty text.
func OrNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
