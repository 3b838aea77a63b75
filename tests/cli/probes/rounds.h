#pragma once

constexpr unsigned kRounds = 100;
