package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
)

// versionSpelling matches the start of a version. Its first group is the numbers with the points between them.
var versionSpelling = regexp.MustCompile(`^v?(\d{1,9}(\.\d{1,9})*)`)

// versionParts is how many numbers of a version are compared.
const versionParts = 4

// CompareVersions orders two versions by their leading numbers.
// An empty version, which an absent library has, counts as 0.
func CompareVersions(a, b string) int {
	return slices.Compare(versionNumbers(a), versionNumbers(b))
}

// versionNumbers gives the leading numbers of a version, filled up with zeros.
func versionNumbers(version string) []int {
	numbers := make([]int, versionParts)
	groups := versionSpelling.FindStringSubmatch(strings.TrimSpace(version))
	if groups == nil {
		return numbers
	}
	for i, part := range strings.SplitN(groups[1], ".", versionParts) {
		numbers[i], _ = strconv.Atoi(part)
	}
	return numbers
}

// versionLess is version_lt.
func versionLess(_ *evaluation, args []any) (any, error) {
	a, err := versionText(args[0])
	if err != nil {
		return nil, err
	}
	b, err := versionText(args[1])
	if err != nil {
		return nil, err
	}
	return CompareVersions(a, b) < 0, nil
}

// versionText gives an argument of version_lt as text, unless it cannot be a version.
func versionText(v any) (string, error) {
	if _, isDecimal := v.(float64); isDecimal {
		return "", fmt.Errorf("the version %v needs quotes, since 1.10 and 1.1 are the same number", v)
	}
	text, _ := exprvalue.Text(v)
	if text != "" && !versionSpelling.MatchString(strings.TrimSpace(text)) {
		return "", fmt.Errorf("%s is not a version", exprvalue.Show(v))
	}
	return text, nil
}
