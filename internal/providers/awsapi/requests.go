package awsapi

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// Paginator is an EC2 paginator whose pages have the type Page.
type Paginator[Page any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*ec2.Options)) (Page, error)
}

// Collect reads every page, and joins what items takes from each.
func Collect[Page, Item any](ctx context.Context, pages Paginator[Page], items func(Page) []Item) ([]Item, error) {
	var all []Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}

// Filter matches resources whose field has one of the values.
func Filter(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}

// ClusterFilter matches the resources that Weft made for a cluster.
func ClusterFilter(cluster string) ec2types.Filter {
	return Filter("tag:"+v1beta1.TagCluster, cluster)
}

// TagFilters match resources that have all the tags. The value "*" matches any.
func TagFilters(tags map[string]string) []ec2types.Filter {
	var filters []ec2types.Filter
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if tags[key] == "*" {
			filters = append(filters, Filter("tag-key", key))
		} else {
			filters = append(filters, Filter("tag:"+key, tags[key]))
		}
	}
	return filters
}

// OwnedTags gives new resources of each kind the tags, and the cluster's tag. The order is always the same.
func OwnedTags(cluster string, tags map[string]string, kinds ...ec2types.ResourceType) []ec2types.TagSpecification {
	all := map[string]string{}
	maps.Copy(all, tags)
	all[v1beta1.TagCluster] = cluster
	var list []ec2types.Tag
	for _, key := range slices.Sorted(maps.Keys(all)) {
		list = append(list, ec2types.Tag{Key: &key, Value: aws.String(all[key])})
	}
	specifications := make([]ec2types.TagSpecification, len(kinds))
	for i, kind := range kinds {
		specifications[i] = ec2types.TagSpecification{ResourceType: kind, Tags: list}
	}
	return specifications
}

// TagMap turns EC2's list of tags into a map.
func TagMap(tags []ec2types.Tag) map[string]string {
	byKey := make(map[string]string, len(tags))
	for _, tag := range tags {
		byKey[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return byKey
}

// Architecture returns Kubernetes' name for one of EC2's architectures, or "" if nodes cannot have it.
func Architecture(name string) string {
	switch name {
	case "x86_64":
		return "amd64"
	case "arm64":
		return "arm64"
	}
	return ""
}

// Search turns selector terms into as few queries as it can: the terms that give only an ID share one.
type Search struct {
	// IDFilter is the name of the filter for IDs, such as subnet-id.
	IDFilter string

	ids     []string
	queries [][]ec2types.Filter
}

// Add adds a term that matches the ID, if there is one, and all the filters. An empty term matches nothing.
func (s *Search) Add(id string, filters []ec2types.Filter) {
	switch {
	case id != "" && len(filters) > 0:
		s.queries = append(s.queries, append(filters, Filter(s.IDFilter, id)))
	case id != "":
		s.ids = append(s.ids, id)
	case len(filters) > 0:
		s.queries = append(s.queries, filters)
	}
}

// Queries returns the filters of each call to make.
func (s *Search) Queries() [][]ec2types.Filter {
	if len(s.ids) == 0 {
		return s.queries
	}
	return append(slices.Clip(s.queries), []ec2types.Filter{Filter(s.IDFilter, s.ids...)})
}
