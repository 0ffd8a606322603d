package awssim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/weft-efa/weft/internal/sandbox/awssim/query"
)

const maxTemplateVersions = 10000

type templateVersion struct {
	template    *template
	number      int
	description string
	created     time.Time
	// data is kept as it was sent, so that it reads back whole, even the fields that mean nothing here.
	data *query.Params
}

func (t *template) addVersion(data *query.Params, description string) *templateVersion {
	t.LatestVersion++
	v := &templateVersion{template: t, number: t.LatestVersion, description: description, created: time.Now(), data: data}
	t.versions = append(t.versions, v)
	return v
}

// version resolves a number, $Latest or $Default.
func (t *template) version(name string) (*templateVersion, error) {
	switch name {
	case "$Latest":
		return t.versions[t.LatestVersion-1], nil
	case "$Default":
		return t.versions[t.DefaultVersion-1], nil
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= t.LatestVersion {
		return t.versions[n-1], nil
	}
	return nil, fail("InvalidLaunchTemplateId.VersionNotFound", "Could not find version '%s' of launch template %s.", name, t.ID)
}

func (c *Cloud) createLaunchTemplateVersion(r *request) error {
	t, err := c.permittedTemplate(r)
	if err != nil {
		return err
	}
	data := r.params.Get("LaunchTemplateData")
	if r.params.Has("SourceVersion") {
		source, err := t.version(r.params.Text("SourceVersion"))
		if err != nil {
			return err
		}
		data = source.data.With(data)
	}
	if err := checkTemplateData(data); err != nil {
		return err
	}
	if t.LatestVersion >= maxTemplateVersions {
		return fail("VersionLimitExceeded", "A launch template can have at most %d versions.", maxTemplateVersions)
	}
	v := t.addVersion(data, r.params.Text("VersionDescription"))
	r.xml.Struct("launchTemplateVersion", func() { writeTemplateVersion(&r.xml, v) })
	return nil
}

func (c *Cloud) describeLaunchTemplateVersions(r *request) error {
	p := r.params
	t, err := c.namedTemplate(p)
	if err != nil {
		return err
	}
	if !c.visible(t.Created) {
		return templateNotFound(p.Text("LaunchTemplateId"), p.Text("LaunchTemplateName"))
	}
	var wanted []*templateVersion
	for _, name := range p.Texts("LaunchTemplateVersion") {
		v, err := t.version(name)
		if err != nil {
			return err
		}
		wanted = append(wanted, v)
	}
	return listing[*templateVersion]{
		set: "launchTemplateVersionSet", write: writeTemplateVersion, minPage: 1, maxPage: 200, defaultPage: 200,
		key: func(v *templateVersion) string { return fmt.Sprintf("%05d", maxTemplateVersions-v.number) }, // newest first
		filters: map[string]func(*templateVersion) string{
			"is-default-version": func(v *templateVersion) string { return strconv.FormatBool(v.number == t.DefaultVersion) },
			"image-id":           func(v *templateVersion) string { return v.data.Text("ImageId") },
			"instance-type":      func(v *templateVersion) string { return v.data.Text("InstanceType") },
		},
	}.serve(r, where(t.versions, func(v *templateVersion) bool {
		return (wanted == nil || slices.Contains(wanted, v)) &&
			v.number >= p.Int("MinVersion") && (!p.Has("MaxVersion") || v.number <= p.Int("MaxVersion"))
	}))
}

func writeTemplateVersion(w *query.Writer, v *templateVersion) {
	w.Text("launchTemplateId", v.template.ID).Text("launchTemplateName", v.template.Name).Int("versionNumber", v.number).
		Optional("versionDescription", v.description).Time("createTime", v.created).
		Bool("defaultVersion", v.number == v.template.DefaultVersion)
	echo(w, "launchTemplateData", v.data)
}

// echo writes request parameters as the element that EC2 would reply with.
func echo(w *query.Writer, element string, p *query.Params) {
	if len(p.Names()) == 0 {
		w.Text(element, p.Value())
		return
	}
	w.Struct(element, func() {
		for _, name := range p.Names() {
			switch {
			case name == "" || strings.ContainsFunc(name, func(ch rune) bool { return !unicode.IsLetter(ch) && !unicode.IsDigit(ch) }):
				// No field of EC2's is named so, and XML could not hold it.
			case p.Get(name).Has("1"):
				list, member := listElements(element, name)
				w.Struct(list, func() {
					for _, item := range p.List(name) {
						echo(w, member, item)
					}
				})
			default:
				echo(w, lowerFirst(name), p.Get(name))
			}
		}
	})
}

// listElements gives the names in a reply of a list and its members, which mostly follow from the name in a request.
func listElements(parent, name string) (list, member string) {
	switch {
	case name == "SecurityGroupId" && parent == "item":
		return "groupSet", "groupId"
	case name == "LicenseSpecification":
		return "licenseSet", "item"
	case name == "PrivateIpAddress":
		return "privateIpAddressesSet", "item"
	default:
		return lowerFirst(name) + "Set", "item"
	}
}

func lowerFirst(name string) string { return strings.ToLower(name[:1]) + name[1:] }
