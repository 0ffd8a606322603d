package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func programs() []program {
	return []program{
		{platform{"linux", "amd64"}, []byte("amd64")},
		{platform{"darwin", "arm64"}, []byte("mac")},
		{platform{"linux", "arm64"}, []byte("arm64")},
	}
}

func filesOf(img v1.Image) map[string]string {
	files := map[string]string{}
	reader := tar.NewReader(mutate.Extract(img))
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		files["/"+must(header, err).Name] = string(must(io.ReadAll(reader)))
	}
}

func TestImageRunsEachLinuxProgramAsNonRootWithCARoots(t *testing.T) {
	scratch := t.TempDir()
	must(imageArchive(programs(), "v1.2.3", scratch))
	top := must(layout.ImageIndexFromPath(filepath.Join(scratch, "image")))
	if err := validate.Index(top); err != nil {
		t.Fatal(err)
	}
	index := must(top.ImageIndex(must(top.IndexManifest()).Manifests[0].Digest))
	var platforms []string
	for _, manifest := range must(index.IndexManifest()).Manifests {
		platforms = append(platforms, manifest.Platform.String())
		img := must(index.Image(manifest.Digest))
		config, files := must(img.ConfigFile()).Config, filesOf(img)
		if got := files[config.Entrypoint[0]]; got != manifest.Platform.Architecture {
			t.Errorf("the image for %s runs the program for %q", manifest.Platform, got)
		}
		if config.User != "65532:65532" {
			t.Errorf("the image runs as %q", config.User)
		}
		if n := strings.Count(files["/etc/ssl/certs/ca-certificates.crt"], "BEGIN CERTIFICATE"); n < 50 {
			t.Errorf("the image has %d CA roots", n)
		}
	}
	if want := []string{"linux/amd64", "linux/arm64"}; !slices.Equal(platforms, want) {
		t.Errorf("the platforms are %v, want %v", platforms, want)
	}
}

func TestSameProgramsGiveTheSameImage(t *testing.T) {
	if !bytes.Equal(must(imageArchive(programs(), "v1.2.3", t.TempDir())), must(imageArchive(programs(), "v1.2.3", t.TempDir()))) {
		t.Error("two builds differ")
	}
}

func TestBadSettingsAreRefusedBeforeAnyBuild(t *testing.T) {
	for _, c := range []struct{ version, platforms, want string }{
		{"1.2.3", "linux/amd64", "must look like v1.2.3"},
		{"v1.2.3+build", "linux/amd64", "must look like v1.2.3"},
		{"v1.2.3", "amd64", "must look like linux/amd64"},
		{"v1.2.3-rc.1", "darwin/arm64", "needs a linux platform"},
	} {
		if _, err := parse([]string{"-version", c.version, "-platforms", c.platforms}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s for %s: got %v, want %q", c.version, c.platforms, err, c.want)
		}
	}
}
