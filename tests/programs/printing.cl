// The device prints after what the host printed before, and before the program ends.
#include <stdio.h>

kernel void say(char letter) { printf("%c%s", letter, "\n"); }

int main(void)
{
    printf("o");
    say<<<1>>>('k');
}
