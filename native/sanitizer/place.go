package sanitizer

import (
	"regexp"
	"strings"
)

// places matches the ways in which the sanitizer prints a place in device code. The group of each is the function.
var places = []*regexp.Regexp{
	// CUDA 12.2 and earlier: "at 0x60 in a.cu:4:k(int *)", or without line information "at 0x60 in k(int *)".
	regexp.MustCompile(`(?m) at 0x[0-9a-f]+ in (?:.*?:\d+:)?(.+?)(?: \[\d+ hazards?\])?$`),
	regexp.MustCompile(`(?m)Device Frame:(?:.*?:\d+:)?(.+?) \[0x[0-9a-f]+\]$`),
	// Later versions: "at k(int *)+0x60 in a.cu:4".
	regexp.MustCompile(`(?: at |Device Frame: ?)(\S.*?)\+0x[0-9a-f]+`),
}

// Functions lists the device functions that reports name, in order. A report's first is the one at fault.
func Functions(reports string) []string {
	var functions []string
	for line := range strings.Lines(reports) {
		for _, place := range places {
			if groups := place.FindStringSubmatch(line); groups != nil {
				functions = append(functions, groups[1])
				break
			}
		}
	}
	return functions
}
