package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

func writeChart(p *page) error {
	data, err := os.ReadFile(filepath.Join("charts", "weft", "values.yaml"))
	if err != nil {
		return err
	}
	var values yaml.Node
	if err := yaml.Unmarshal(data, &values); err != nil {
		return err
	}
	p.text("# Values of the chart")
	p.text("A value with no note means what it does in a pod's spec, or in most charts.")
	p.table("Value", "Default", "Note")
	return writeValues(p, "", values.Content[0])
}

func writeValues(p *page, prefix string, mapping *yaml.Node) error {
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		path, note := prefix+key.Value, strings.ReplaceAll("\n"+key.HeadComment, "\n#", " ")
		note = strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(note)
		if value.Kind == yaml.MappingNode && value.Style != yaml.FlowStyle && key.Value != "nodeSelector" {
			if key.HeadComment != "" {
				p.row(code(path), "", note)
			}
			if err := writeValues(p, path+".", value); err != nil {
				return err
			}
			continue
		}
		var decoded any
		if err := value.Decode(&decoded); err != nil {
			return err
		}
		text, err := json.Marshal(decoded)
		if err != nil {
			return err
		}
		p.row(code(path), code(string(text)), note)
	}
	return nil
}
