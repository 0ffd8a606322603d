package providers_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft-efa/weft/internal/providers/awsapi"
	"github.com/weft-efa/weft/internal/providers/awstest"
	"github.com/weft-efa/weft/internal/sandbox/scenario"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

func TestImages(t *testing.T) {
	team := map[string]string{"team": "ml"}
	a := awstest.New(t, scenario.Scenario{
		Images: []scenario.Image{
			{ID: "ami-01", Name: "ml-old", Age: scenario.Duration(48 * time.Hour), Tags: team},
			{ID: "ami-02", Name: "ml-new", Age: scenario.Duration(time.Hour), Tags: team},
			{ID: "ami-03", Name: "ml-arm", Arch: "arm64", Age: scenario.Duration(2 * time.Hour), Tags: team},
			{ID: "ami-04", Name: "ml-stranger", Owner: "999999999999", Tags: team},
		},
		Parameters: map[string]string{"/weft/ami": "ami-01", "/weft/other": "hunter2"},
	})
	al2023 := "amd64/neuron amd64/nvidia amd64/standard arm64/nvidia arm64/standard"
	for name, test := range map[string]struct {
		family v1beta1.AMIFamily
		term   *v1beta1.AMISelectorTerm
		// Each case gives the IDs in order, or the set of variants, or part of the error.
		ids, variants, err string
	}{
		"default":           {variants: al2023},
		"Bottlerocket":      {family: v1beta1.AMIFamilyBottlerocket, variants: "amd64/nvidia amd64/standard arm64/nvidia arm64/standard"},
		"EKS images, named": {term: &v1beta1.AMISelectorTerm{Name: "amazon-eks-node-al2023-*", Owner: "amazon"}, variants: al2023},
		"one EKS variant":   {term: &v1beta1.AMISelectorTerm{Name: "amazon-eks-node-al2023-x86_64-nvidia-*", Owner: "amazon"}, variants: "amd64/"},
		"ID":                {term: &v1beta1.AMISelectorTerm{ID: "ami-01"}, ids: "ami-01"},
		"name":              {term: &v1beta1.AMISelectorTerm{Name: "ml-*", Owner: "self"}, ids: "ami-02 ami-03"},
		"tags":              {term: &v1beta1.AMISelectorTerm{Tags: map[string]string{"team": "*"}}, ids: "ami-02 ami-03"},
		"another owner":     {term: &v1beta1.AMISelectorTerm{Name: "ml-*", Owner: "999999999999"}, ids: "ami-04"},
		"parameter":         {term: &v1beta1.AMISelectorTerm{SSMParameter: "/weft/ami"}, ids: "ami-01"},
		"wrong parameter":   {term: &v1beta1.AMISelectorTerm{SSMParameter: "/weft/other"}, err: "does not hold an image's ID"},
		"no such release":   {term: &v1beta1.AMISelectorTerm{Alias: "al2023@v29990101"}, err: "no al2023@v29990101 image"},
		"no match":          {term: &v1beta1.AMISelectorTerm{ID: "ami-09"}, err: "no available"},
		"Custom, no terms":  {family: v1beta1.AMIFamilyCustom, err: "needs amiSelectorTerms"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := &v1beta1.EFANodeClassSpec{AMIFamily: test.family}
			if test.term != nil {
				spec.AMISelectorTerms = []v1beta1.AMISelectorTerm{*test.term}
			}
			images, err := a.Images.Find(t.Context(), spec, a.Cloud.Cluster().Version)
			if test.err != "" {
				if awsapi.Failure(err) == nil || !strings.Contains(err.Error(), test.err) {
					t.Errorf("got %v, want a definite error with %q", err, test.err)
				}
				return
			}
			check(t, err)
			var ids, variants []string
			for _, image := range images {
				ids, variants = append(ids, image.ID), append(variants, image.Architecture+"/"+string(image.Variant))
				if test.family == "" {
					equal(t, "root volume", image.RootVolumeGiB, 20)
				}
			}
			if slices.Sort(variants); test.ids != "" {
				equal(t, "IDs", strings.Join(ids, " "), test.ids)
			} else {
				equal(t, "variants", strings.Join(variants, " "), test.variants)
			}
		})
	}
}

func TestPinnedAliasIgnoresNewReleases(t *testing.T) {
	for family, release := range map[string]*regexp.Regexp{"al2023": regexp.MustCompile(`v\d{8}`), "bottlerocket": regexp.MustCompile(`v\d+\.\d+\.\d+`)} {
		t.Run(family, func(t *testing.T) {
			a := awstest.New(t, scenario.Scenario{})
			find := func(release string) []v1beta1.AMI {
				spec := &v1beta1.EFANodeClassSpec{AMISelectorTerms: []v1beta1.AMISelectorTerm{{Alias: family + "@" + release}}}
				return must(a.Images.Find(t.Context(), spec, a.Cloud.Cluster().Version))
			}
			old := find("latest")
			a.Change(func(world *scenario.Scenario) { world.ImageRelease++ })
			equal(t, "pinned images", find(release.FindString(old[0].Name)), old)
			if slices.Contains(find("latest"), old[0]) {
				t.Error("latest did not follow the new release")
			}
			a.Fail(scenario.Fault{Action: "GetParameter", Error: "ParameterNotFound", Times: 1})
			equal(t, "images, with one variant missing", len(find("latest")), len(old)-1)
		})
	}
}
